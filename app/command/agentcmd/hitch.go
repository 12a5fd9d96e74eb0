// Package agentcmd has the commands that start, steer and read single agents.
package agentcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/scheduler"
	"ggboss/agents/team"
	"ggboss/app/command"
	"ggboss/config"
	"ggboss/vt"
)

// ShellCollar is what -c takes for the user's shell.
const ShellCollar = "shell"

// Launching is the flags that hitch and up share.
type Launching struct {
	Collar   string      `short:"c" help:"The CLI: a collar's name, or shell. The default is the model's, else the first installed."`
	Dir      string      `short:"d" help:"The folder to work in, or HOST:DIR. The default is this one or, in the workspace, the focused pane's."`
	Host     string      `help:"Run it on this host of ssh. There, the default folder is the home."`
	Model    string      `short:"m" help:"The model, as [TOOL:]MODEL[@EFFORT]."`
	Effort   string      `short:"e" help:"The reasoning effort."`
	Role     string      `short:"r" help:"A role brief: lead, worker, or one of your own."`
	Task     string      `short:"t" placeholder:"TEXT" help:"A first message."`
	Yolo     *bool       `negatable:"" help:"Let it act without asking for permission."`
	Stdin    bool        `help:"Read the first message from standard input."`
	Resume   string      `placeholder:"ID" help:"Go on with one of the CLI's own conversations."`
	Worktree bool        `help:"Work in a lane: a new git worktree, on a branch of its own."`
	Base     string      `placeholder:"REF" help:"For --worktree: the branch that it starts from and lands on. The default is the checkout's."`
	Beside   agents.Name `placeholder:"NAME" help:"Show it beside this agent, and by default work in that one's folder."`
	Size     PaneSize    `placeholder:"COLSxROWS" help:"The pane's size while no client shows it."`
	Args     []string    `arg:"" optional:"" help:"After --: more arguments for the CLI or, with no collar, any program."`

	// Showing is for the workspace's own shells and pop-ups.
	Showing agents.Showing `kong:"-"`
	// notes say what its worktree lacks.
	notes []string
}

// ReadsStdin implements StdinReader.
func (l *Launching) ReadsStdin() bool { return l.Stdin }

// PaneSize is COLSxROWS.
type PaneSize struct{ vt.Size }

// UnmarshalText reads the flag.
func (s *PaneSize) UnmarshalText(text []byte) error {
	if _, err := fmt.Sscanf(strings.ToLower(string(text))+"\n", "%dx%d\n", &s.Cols, &s.Rows); err != nil {
		return fmt.Errorf("%q is not a size; write one like 120x40", text)
	}
	return nil
}

func (l *Launching) spec(c *command.Call, name agents.Name) (agents.Spec, error) {
	if l.Beside != "" {
		neighbor, err := c.FindAgent(l.Beside)
		if err != nil {
			return agents.Spec{}, err
		}
		if l.Showing.Beside = neighbor.Name; l.Host == "" && neighbor.Kind != agents.BossKind {
			l.Dir = cmp.Or(l.Dir, neighbor.Place())
		}
	}
	spec := agents.Spec{Showing: l.Showing, Name: name, Host: l.Host, Dir: cmp.Or(l.Dir, "~"), Role: l.Role, Yolo: l.Yolo != nil && *l.Yolo, Args: l.Args, Size: l.Size.Size}
	if l.Host == "" {
		spec.Host, spec.Dir = config.SplitHost(c.Folder(l.Dir))
	}
	if spec.Host != "" && l.Worktree {
		return spec, agents.Refuse("--worktree is for this machine; for a lane on %s, make it a project and use ggboss tasks add --lane", spec.Host)
	}
	if l.Base != "" && !l.Worktree {
		return spec, command.Usage("--base is for --worktree")
	}
	if spec.Size != (vt.Size{}) && spec.Size != spec.Size.Clamped() {
		return spec, agents.Refuse("a pane is from 1x1 to %dx%d", vt.MaxCols, vt.MaxRows)
	}
	if config.Word(l.Collar) == ShellCollar {
		l.Collar = ShellCollar
	}
	forAgent := l.Model != "" || l.Effort != "" || l.Task != "" || spec.Yolo || l.Resume != ""
	if l.Collar == ShellCollar || l.Collar == "" && len(l.Args) > 0 && l.Model == "" {
		if forAgent {
			return spec, command.Usage("a plain program takes no model, effort, task or --yolo; name a collar with -c")
		}
		if spec.Role = ""; l.Collar == ShellCollar {
			spec.Args = append(c.Env.ShellOn(spec.Host), l.Args...)
		}
		return spec, nil
	}
	if l.Yolo == nil {
		spec.Yolo = c.YoloByVariable()
	}
	model := l.Model
	tool, _, _ := strings.Cut(model, ":")
	if l.Collar != "" && !strings.EqualFold(tool, l.Collar) && !slices.Contains(c.Team.Collars.Names(), tool) {
		model = l.Collar + ":" + model
	}
	choice, err := c.Team.Collars.Choose(model)
	if err == nil && choice.Collar == "" {
		choice.Collar, err = defaultCollar(c)
	}
	if named, _ := c.Team.Collars.Choose(l.Collar); err == nil && l.Collar != "" && named.Collar != choice.Collar {
		err = command.Usage("-c %s and -m %s name different CLIs", l.Collar, l.Model)
	}
	spec.Collar, spec.Model, spec.Effort = choice.Collar, choice.Model, cmp.Or(l.Effort, choice.Effort)
	return spec, err
}

func defaultCollar(c *command.Call) (string, error) {
	if name := c.Env.Get("GANG_COLLAR"); name != "" {
		choice, err := c.Team.Collars.Choose(name + ":")
		return choice.Collar, err
	}
	installed := c.Team.Collars.Installed(c.Env)
	if i := slices.IndexFunc(installed, func(c *collar.Collar) bool { return c.Pane != nil }); i >= 0 {
		return installed[i].Name, nil
	}
	return "", agents.Refuse("no agent CLI is installed; install claude, codex or gemini, or use -c shell")
}

// authorize settles what a new agent may do, which is no more than its starter may.
func authorize(c *command.Call, spec *agents.Spec) error {
	spec.StartedBy = c.Starter()
	if err := c.MayName(spec.Name); err != nil {
		return err
	}
	if spec.IsProgram() {
		return c.MayGrant("start a shell or a program, which would ask nobody")
	}
	switch self := c.Self(); {
	case spec.Role == command.LeadRole && c.ByAgent() && (self == nil || self.Role != command.LeadRole):
		return agents.Refuse("only the user or a lead may start a lead, which can stop the team; give it another role")
	case spec.Yolo || c.AsksNobody(*spec) || c.Team.SkipsBySettings(*spec, c.Env):
		return c.MayGrant("let another skip its prompts")
	case len(spec.Args) > 0:
		return c.MayGrant("give a CLI arguments, which can loosen its permissions")
	case spec.Host != "":
		return c.MayGrant("start an agent on another machine")
	}
	return nil
}

// Hitch starts the agent, and queues its task if it has one.
func (l *Launching) Hitch(ctx context.Context, c *command.Call, name agents.Name) (*team.Ticket, error) {
	if l.Stdin {
		l.Task = strings.TrimSpace(l.Task + "\n" + string(c.Stdin))
	}
	if len(l.Task) > agents.MaxMessage || strings.HasPrefix(l.Resume, "-") {
		return nil, agents.Refuse("a task is at most 1 MiB, and a conversation's id starts with no '-'")
	}
	spec, err := l.spec(c, name)
	if err == nil {
		err = authorize(c, &spec)
	}
	if err == nil && l.Resume != "" {
		err = c.MayGrant("take up a conversation, which can keep what the user allowed in it")
	}
	if err != nil {
		return nil, err
	}
	hitch := team.Hitch{Spec: spec, Env: c.Env, Earlier: agents.Conversation{ID: l.Resume}}
	if err := c.Team.Check(hitch); err != nil {
		return nil, err
	}
	if l.Worktree {
		l.notes, err = c.Host.StartScheduler(scheduler.Options{Env: c.Env, Home: c.Place.Home}).HitchInLane(ctx, hitch, l.Base, l.Task)
	} else {
		err = hitchInPlace(ctx, c, hitch)
	}
	if err != nil || l.Task == "" {
		return nil, err
	}
	from, _ := c.SenderFor("") // fails only on a declared name
	ticket, err := c.Team.Send(name, agents.Message{From: from, Text: l.Task})
	if err != nil { // the agent is there all the same, so this is no refusal
		return nil, fmt.Errorf("%s has no task: %s", name, err.Error())
	}
	return ticket, nil
}

// AwaitHitched waits until the agent is ready and has taken its task.
func AwaitHitched(ctx context.Context, c *command.Call, name agents.Name, task *team.Ticket) (command.Result, error) {
	agent, err := c.Team.Ready(ctx, name)
	if err == nil && task != nil {
		var progress team.Progress
		if progress, err = task.AfterState(ctx); progress.Receipt == agents.Unverified {
			err = agents.Doubt("%s's task is unverified: %s", name, progress.Reason)
		}
		if now, late := c.Team.Ready(ctx, name); now != nil { // a start-up dialog may come after the composer
			agent, err = now, cmp.Or(err, late)
		}
	}
	if agent == nil {
		return nil, err
	}
	return describe(agent), err
}

// Hitch starts an agent.
type Hitch struct {
	Name agents.Name `arg:"" help:"Its name in the team."`
	Launching
	Recover bool `help:"Start nothing, but submit the unverified message that is still in the agent's input box."`
}

// Do implements Command.
func (h *Hitch) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	if h.Recover {
		return recoverStart(ctx, c, h.Name)
	}
	ticket, err := h.Hitch(ctx, c, h.Name)
	if err != nil {
		return nil, err
	}
	if c.Workspace { // the user sees it boot
		return command.Say("%s", strings.Join(append([]string{fmt.Sprintf("Started %s.", h.Name)}, h.notes...), " ")), nil
	}
	for _, note := range h.notes {
		if c.Script != nil {
			c.Script.Progress(note)
		}
	}
	return AwaitHitched(ctx, c, h.Name, ticket)
}

func recoverStart(ctx context.Context, c *command.Call, name agents.Name) (command.Result, error) {
	agent, err := c.Team.Ready(ctx, name)
	if errors.Is(err, agents.ErrNeedsUser) {
		return nil, err
	}
	if agent != nil {
		if err := c.MayControl(agent); err != nil {
			return nil, err
		}
	}
	ticket, err := c.Team.Recover(ctx, name)
	if err != nil {
		return nil, err
	}
	return receipt(ticket.Receipt(ctx))
}

// Drop stops an agent.
type Drop struct {
	Name agents.Name `arg:"" help:"The agent."`
}

// Target implements command.Targeted.
func (d *Drop) Target() agents.Name { return d.Name }

// Do implements Command.
func (d *Drop) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	agent, err := c.FindAgent(d.Name)
	if err != nil {
		return nil, err
	}
	if agent.Kind == agents.BossKind {
		return nil, agents.Refuse("the boss ends with its team; run ggboss down %s", c.Place.Name)
	}
	result := command.Say("Dropped %s.", agent.Name)
	if held := agent.Queued(); held > 0 {
		result.Message += fmt.Sprintf(" Held messages cancelled: %d. Their text is in the log.", held)
	}
	agent = cmp.Or(c.Team.Unguard(ctx, agent.Name), agent)
	if err := c.Team.Drop(agent.Name); err != nil {
		return nil, err
	}
	result.Message += leftBehind(ctx, c, agent)
	return result, nil
}

// StartAgent is hitch as a tool, for an agent whose sandbox keeps it from the team's socket.
type StartAgent struct {
	Name agents.Name `required:"" help:"Its name in the team."`
	Task string      `required:"" help:"Its first message."`
	CLI  string      `name:"cli" help:"Such as claude, codex or gemini. The default is the first that is installed."`
	Dir  string      `help:"The folder to work in. The default is yours."`
}

// Do implements Command.
func (s *StartAgent) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	if self := c.Self(); self != nil { // a tool's call has no folder
		c.Dir = self.Dir
	}
	return (&Hitch{Name: s.Name, Launching: Launching{Collar: s.CLI, Dir: s.Dir, Role: "worker", Task: s.Task}}).Do(ctx, c)
}

// StopAgent is drop as a tool.
type StopAgent struct {
	Name agents.Name `required:"" help:"An agent that you have started."`
}

// Target implements command.Targeted.
func (s *StopAgent) Target() agents.Name { return s.Name }

// Do implements Command.
func (s *StopAgent) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	return (&Drop{Name: s.Name}).Do(ctx, c)
}
