package team

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/driver"
	"ggboss/agents/driver/headless"
	"ggboss/agents/driver/terminal"
	"ggboss/config"
	"ggboss/vt"
	"ggboss/vt/keeper"
)

//go:embed briefs/*.md
var briefs embed.FS

// terminalMarkers describe the terminal that the caller was in, which a pane is not.
func terminalMarkers() []string {
	return strings.Fields(`TMUX TMUX_PANE STY WINDOW ZELLIJ ZELLIJ_PANE_ID ZELLIJ_SESSION_NAME LINES COLUMNS TERMCAP
		TERM_PROGRAM_VERSION TERM_SESSION_ID LC_TERMINAL LC_TERMINAL_VERSION VTE_VERSION KONSOLE_VERSION WT_SESSION
		GGBOSS_ALIAS KITTY_WINDOW_ID KITTY_PID ITERM_SESSION_ID WEZTERM_PANE ALACRITTY_WINDOW_ID`)
}

// Check returns why an agent could not be launched, and changes nothing.
func (t *Team) Check(h Hitch) error {
	p, err := t.plan(h, h.Spec)
	if err == nil && h.Earlier.ID != "" && p.collar != nil && !p.collar.Resumes(h.Kind) {
		err = fmt.Errorf("%s cannot resume a conversation", h.Collar)
	}
	if err != nil {
		return agents.Refuse("%w", err)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.roomFor(h.Spec)
}

// plan is a launch, checked and ready to run.
type plan struct {
	collar.Launch
	collar  *collar.Collar
	program string
	resumed agents.Conversation
}

func (t *Team) plan(h Hitch, spec agents.Spec) (p plan, err error) {
	p.Launch = collar.Launch{Spec: spec, Env: spec.Account.Restore(h.Env), Self: t.Self, Run: t.folder(spec)}
	if spec.Host != "" { // the rest is that machine's to check
		p.Brief, err = t.brief(h, spec)
		return p, cmp.Or(config.CheckHost(spec.Host), err)
	}
	if info, err := os.Stat(spec.Dir); errors.Is(err, os.ErrNotExist) {
		return p, fmt.Errorf("no such folder: %s", spec.Dir)
	} else if err != nil {
		return p, err
	} else if !info.IsDir() {
		return p, fmt.Errorf("not a folder: %s", spec.Dir)
	}
	if h.Own != nil {
		return p, nil
	} else if spec.Collar == "" {
		p.program, err = h.Env.With("PATH", t.path(h.Env)).LookPath(spec.Args[0], spec.Dir)
		return p, err
	}
	if p.collar, err = t.Collars.Get(spec.Collar); err != nil {
		return p, err
	}
	if p.Brief, err = t.brief(h, spec); err != nil {
		return p, err
	}
	return p, p.collar.Check(p.Launch)
}

// Brief returns what every agent is told of the team.
func Brief(name agents.Name) string {
	common, _ := briefs.ReadFile("briefs/team.md") // embedded
	return strings.ReplaceAll(string(common), "{name}", string(name))
}

// brief is the hitch's own, or else the team's and the role's. A plain program has neither of those.
func (t *Team) brief(h Hitch, spec agents.Spec) (string, error) {
	if h.Brief != nil {
		return h.Brief(), nil
	} else if spec.Collar == "" {
		return "", nil
	}
	brief := Brief(spec.Name)
	if spec.Role == "" {
		return brief + h.Addendum, nil
	}
	if err := config.CheckName("a role", spec.Role); err != nil {
		return "", err
	}
	role, err := config.ReadFile(t.Place.Home.Path("roles", spec.Role+".md"))
	if errors.Is(err, os.ErrNotExist) {
		if role.Text, err = briefs.ReadFile("briefs/" + spec.Role + ".md"); err != nil {
			err = fmt.Errorf("there is no role %q; use lead or worker, or write %s", spec.Role, role.Path)
		}
	}
	return brief + "\n" + vt.PlainLines(string(role.Text)) + h.Addendum, err
}

// path lets agents run ggboss by name, wherever it was started from.
func (t *Team) path(env config.Environment) string {
	folders := filepath.SplitList(env.Get("PATH"))
	if bin := t.Place.Path("bin"); !slices.Contains(folders, bin) {
		folders = slices.Insert(folders, 0, bin)
	}
	return strings.Join(folders, string(filepath.ListSeparator))
}

func (t *Team) environment(m *member, spec agents.Spec, launch agents.LaunchID) config.Environment {
	env := m.hitch.Env.Without(slices.Concat(terminalMarkers(), t.Collars.Markers(), []string{config.ChecksForVar, config.CheckOwnerVar, config.TelegramTokenVar})...)
	env = spec.Account.Restore(env).Without(config.RootVar, config.PortVar) // those of its starter's lane
	for _, variable := range spec.Vars {
		name, value, _ := strings.Cut(variable, "=")
		env = env.With(name, value)
	}
	for name, value := range map[string]string{
		"TERM": "xterm-256color", "COLORTERM": "truecolor", "TERM_PROGRAM": "ggboss", "PWD": spec.Dir, "PATH": t.path(env),
		config.HomeVar: string(t.Place.Home), config.TeamVar: t.Place.Name, config.AgentVar: string(spec.Name), config.LaunchVar: string(launch),
		config.OwnerVar: t.Place.Path(),
	} {
		env = env.With(name, value)
	}
	if env = withoutShims(env); spec.IsProgram() && spec.StartedBy == "" {
		env = t.withShims(env, spec)
	}
	if spec.IsProgram() && spec.StartedBy != "" { // its commands are an agent's, also those that reach no server
		env = env.With(config.CollarVar, "program")
	}
	return env
}

// launch starts the agent's program, going on with its conversation if it has
// one. The caller holds m.life.
func (t *Team) launch(m *member, fresh bool, fault error) {
	name, id := m.hitch.Name, agents.LaunchID(agents.NewID())
	t.mu.Lock()
	pending, rejoins := m.pending, m.hitch.rejoins
	if id = cmp.Or(m.hitch.Launch, id); rejoins != nil {
		id = rejoins.Launch
	}
	m.pending, m.hitch.Launch, m.hitch.rejoins = nil, "", nil
	t.mu.Unlock()
	was := t.State().Agent(name)
	if pending != nil {
		fault = cmp.Or(fault, t.Change(name, pending))
	}
	if was.Shell != nil { // the shell has gone, and it is an agent like any other from now on
		fault = cmp.Or(fault, t.Change(name, func(spec *agents.Spec) { spec.Shell, spec.Args = nil, nil }))
	}
	fault = cmp.Or(fault, t.noteCollar(m))
	agent, previous := t.State().Agent(name), t.Pane(name)
	p, err := t.plan(m.hitch, agent.Spec)
	if err = cmp.Or(fault, err); err == nil && !fresh && agent.Prompted && p.collar != nil && p.collar.Resumes(agent.Kind) && !p.collar.RunsHeadless(agent.Spec) {
		p.Resume, p.resumed, err = agent.Conversation.ID, agent.Conversation, transcriptKept(agent)
	}
	if p.Env = t.environment(m, agent.Spec, id); agent.TakesOver && !fresh && agent.Kind != agents.BossKind {
		p.Brief += t.handover(name)
	}

	t.mu.Lock()
	size := cmp.Or(agent.Size, t.paneSize)
	m.launch, m.driver, m.preface = id, nil, ""
	if err == nil && p.collar != nil && agent.Kind != agents.BossKind && !p.collar.RunsHeadless(agent.Spec) && !p.collar.TakesBrief() && p.Resume == "" {
		m.preface = p.Brief + "\n"
	}
	t.note(agents.Event{Type: agents.AgentLaunched, Agent: name, Launch: id, Fresh: err == nil && p.Resume == "" && (agent.Host == "" || fresh)})
	if rejoins != nil {
		t.note(agents.Event{Type: agents.AgentSpawned, Agent: name, PID: rejoins.PID, Mirrors: rejoins.Mirrored})
		if rejoins.Turn != nil {
			t.note(agents.Event{Type: agents.TurnStarted, Agent: name})
		}
	}
	m.restarting, m.fresh = false, false
	t.remember(m)
	t.mu.Unlock()

	if previous != nil {
		size = previous.Size()
	}
	host := t.host(m, id)
	var d driver.Driver
	if err == nil {
		d, err = t.start(m, p, host, size)
	}
	if err != nil {
		reading := agents.Reading{State: agents.Failed, Witness: agents.ByProcess, Evidence: "it could not be launched", Detail: err.Error()}
		if errors.Is(err, agents.ErrNoCLI) {
			reading.Cause = agents.NoCLI
		}
		host.Report(agents.Event{Type: agents.StateChanged, Reading: &reading})
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	m.driver = d
	m.nudge()
	t.publish() // the pane is there to be shown now
}

// SkipsWithoutYolo reports whether an agent's arguments or collar leave it no permission prompts.
func (t *Team) SkipsWithoutYolo(spec agents.Spec) bool {
	cli, err := t.Collars.Get(spec.Collar)
	return err == nil && cli.SkipsWithoutYolo(spec) // the launch reports a collar that cannot be read
}

// SkipsBySettings reports whether the user's settings for an agent's CLI do the same. The boss and read-only roles are held by other means.
func (t *Team) SkipsBySettings(spec agents.Spec, env config.Environment) bool {
	cli, err := t.Collars.Get(spec.Collar)
	return err == nil && spec.Host == "" && spec.Kind != agents.BossKind && (!spec.Headless || spec.Run == "") && cli.SkipsBySettings(env)
}

// noteCollar logs what follows from an agent's collar. It is for each launch, since that may have been edited or changed for another.
func (t *Team) noteCollar(m *member) error {
	was := t.State().Agent(m.hitch.Name).Spec
	skips, account := t.SkipsWithoutYolo(was), was.Account
	if cli, err := t.Collars.Get(was.Collar); err == nil && was.Host == "" && cli.Account != account.Variable {
		account = agents.Account{Variable: cli.Account, Folder: m.hitch.Env.Get(cli.Account)}
	}
	skips = skips || t.SkipsBySettings(was, account.Restore(m.hitch.Env))
	if skips == was.YoloByArgs && account == was.Account {
		return nil
	}
	return t.Change(was.Name, func(spec *agents.Spec) { spec.YoloByArgs, spec.Account = skips, account })
}

// transcriptKept keeps a resume from opening a blank conversation as if it were the old one.
func transcriptKept(agent *agents.Agent) error {
	if path := agent.Conversation.Transcript; path != "" {
		if _, err := os.Stat(path); err != nil {
			return fmt.Errorf("its history is missing; start anew with ggboss resume %s --fresh (it was %s)", agent.Name, path)
		}
	}
	return nil
}

func (t *Team) start(m *member, p plan, host driver.Host, size vt.Size) (driver.Driver, error) {
	switch {
	case m.hitch.Own != nil:
		return m.hitch.Own(host), nil
	case p.Host != "":
		return t.Remote(RemoteSpec{Host: host, Agent: t.State().Agent(p.Name), Env: m.hitch.Env, Brief: p.Brief, Starts: true, Size: size, Terminal: t.terminal()}), nil
	case p.collar != nil && p.collar.RunsHeadless(p.Spec):
		return headless.StartExec(t.execSpec(m, p, host)), nil
	}
	cmd := &exec.Cmd{Path: p.program, Args: p.Args, Dir: p.Dir, Env: p.Env}
	if p.collar != nil {
		var err error
		if cmd, err = p.collar.Command(p.Launch); err != nil {
			return nil, err
		}
	}
	if p.Kind == agents.BossKind {
		return headless.StartSession(headless.SessionSpec{Host: host, Command: cmd, Collar: p.collar, Launch: p.Launch, Stream: m.hitch.Stream})
	}
	spec := t.paneSpec(p, host)
	spec.Command, spec.Size = cmd, size
	return terminal.StartPane(spec)
}

func (t *Team) paneSpec(p plan, host driver.Host) terminal.PaneSpec {
	spec := terminal.PaneSpec{Host: host, Collar: p.collar, Brief: p.Brief, Throttle: t.throttle, Resumed: p.resumed, Terminal: t.terminal(), Scratch: t.Place.Path()}
	if p.Shell != nil {
		spec.Guest = &terminal.Guest{PID: p.Shell.CLI, Left: func() {
			t.Go("going back to a shell", func(context.Context) { t.backToShell(host) })
		}}
	}
	return spec
}

func (t *Team) execSpec(m *member, p plan, host driver.Host) headless.ExecSpec {
	return headless.ExecSpec{Host: host, Collar: p.collar, Launch: p.Launch, Feed: m.hitch.Feed, Scratch: t.Place.Path()}
}

func (t *Team) terminal() vt.Options {
	return vt.Options{History: t.Config().History, Palette: t.Palette}
}

func (t *Team) host(m *member, launch agents.LaunchID) driver.Host {
	report := func(event agents.Event) {
		t.mu.Lock()
		defer t.mu.Unlock()
		if event.Agent = m.hitch.Name; m.launch != launch {
			return
		}
		if event = t.completed(event); t.redundant(event) {
			return
		}
		if t.note(event); event.Reading != nil && event.Reading.State.Ended() {
			t.doubtAccepted(event.Agent)
		}
	}
	panicked := func(value any) {
		t.logPanic("the driver of "+string(m.hitch.Name), value)
		t.Go("ending a broken driver", func(context.Context) {
			m.life.Lock()
			defer m.life.Unlock()
			if _, _, current := t.Caller(launch); !current {
				return
			}
			d := t.retire(m) // first, so that the driver cannot report its end over this
			t.noteLocking(agents.Event{Type: agents.StateChanged, Agent: m.hitch.Name, Reading: &agents.Reading{
				State: agents.Failed, Witness: agents.ByProcess, Evidence: "a fault in ggboss", Detail: "a fault in ggboss ended it; see debug.log",
			}})
			_ = endAll(d) // the panic is what matters, and is logged
		})
	}
	return driver.Host{Launch: launch, Slot: t.Keeper.Slot(keeper.Key(launchSlots + launch)), CaughtUp: t.caughtUp, Report: report, Wake: m.nudge, Panicked: panicked}
}

// completed adds to a driver's event what only the team knows.
func (t *Team) completed(event agents.Event) agents.Event {
	agent := t.state.Agent(event.Agent)
	if event.Usage != nil {
		event.Usage = new(agent.Usage.With(*event.Usage))
	}
	if event.Reading != nil {
		event.Reading = new(backedOff(*event.Reading, agent))
	}
	return event
}

// redundant reports whether a driver's event would say nothing new.
func (t *Team) redundant(event agents.Event) bool {
	agent := t.state.Agent(event.Agent)
	if receipt, gives := event.Receipt(); gives {
		// A prompt can quote an id that is long settled, or not yet typed.
		return !slices.ContainsFunc(agent.Inbox, func(m agents.Message) bool {
			return m.ID == event.ID && m.Receipt != receipt && (m.Receipt != agents.Queued || agent.Hold != "")
		})
	}
	return event.Reading != nil && event.Reading.Same(agent.Reading) || event.Usage != nil && *event.Usage == agent.Usage ||
		event.Type == agents.TurnEnded && agent.Turn == nil
}

// Restart ends an agent's program and launches it again, with its conversation
// or with a fresh one.
func (t *Team) Restart(name agents.Name, fresh bool) error {
	m, _, err := t.member(name)
	if err != nil {
		return err
	}
	m.life.Lock()
	defer m.life.Unlock()
	if now, _, _ := t.member(name); now != m || t.ctx.Err() != nil {
		return unknown(name)
	} else if m.hitch.Own != nil {
		return agents.Refuse("%s is a workflow that has ended; start another, or close it with ggboss drop %[1]s", name)
	}
	t.mu.Lock()
	m.restarting, m.fresh = true, fresh
	t.remember(m)
	t.mu.Unlock()
	if err := endAll(t.retire(m)); err != nil && m.hitch.Host == "" { // a host ends the old launch when it gets the new
		return err
	}
	t.launch(m, fresh, nil)
	return nil
}

// Change edits an agent's spec. What is passed at launch holds from the next one.
func (t *Team) Change(name agents.Name, edit func(*agents.Spec)) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	agent := t.state.Agent(name)
	if agent == nil {
		return unknown(name)
	}
	spec := agent.Spec
	edit(&spec)
	return t.record(agents.Event{Type: agents.AgentChanged, Agent: name, Spec: &spec})
}

// Relaunch edits an agent's spec at its next idle, and launches it anew.
func (t *Team) Relaunch(name agents.Name, edit func(*agents.Spec)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if m := t.members[name]; m != nil {
		m.pending = edit
		t.remember(m)
		m.nudge()
	}
}
