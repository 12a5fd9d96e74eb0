// Package boss is the agent that the user talks to: its workers, the events that
// it is told, the tools that it acts by, and the chat that shows all of it.
package boss

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/driver"
	"ggboss/agents/team"
	"ggboss/config"
)

var (
	//go:embed brief.md
	bossBrief string
	//go:embed worker.md
	workerBrief string
)

const (
	defaultThinking = "high"
	// restartPause keeps a boss that dies at once from being launched in a loop.
	restartPause = 5 * time.Second
)

// Options is how a boss is started.
type Options struct {
	Models Models
	Yolo   bool
	Env    config.Environment
	// Store is where settings are saved.
	Store config.Home
	// Label is shown wherever the agents are not real.
	Label string
}

// Boss runs the boss of one team.
type Boss struct {
	Chat *Chat
	team *team.Team
	// finished wakes the reporter, which works outside the team's lock.
	finished chan struct{}

	mu      sync.Mutex
	options Options
	// scope is that of the message which the boss is answering.
	scope    agents.Name
	reports  []report
	verdicts map[agents.Name]verdict
}

// report is a worker's turn that the boss has yet to be told of.
type report struct {
	worker *agents.Agent
	turn   *agents.Turn
}

// New returns a boss that is yet to be started.
func New(t *team.Team, options Options) *Boss {
	return &Boss{Chat: newChat(), team: t, options: options, finished: make(chan struct{}, 1), verdicts: map[agents.Name]verdict{}}
}

// Start launches the boss. A boss that cannot run is still in the roster, with the cause.
func (b *Boss) Start() error {
	t, options := b.team, b.settings()
	// A folder of its own, so that no project's settings or hooks apply to it.
	dir := options.Store.Path("boss")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	model := options.Models.Boss
	hitch := team.Hitch{
		Spec:    agents.Spec{Name: agents.BossName, Kind: agents.BossKind, Collar: cmp.Or(model.Collar, "claude"), Model: model.Model, Effort: model.Effort, Dir: dir},
		Env:     options.Env,
		Brief:   b.brief,
		Stream:  b.stream,
		Compose: b.compose,
	}
	if model.Collar == "" {
		hitch.Fault = errNoCLI
		b.Chat.Add(Entry{Kind: NoticeEntry, Text: installHint(t.Collars)})
	}
	t.Observe(b.observe)
	if err := t.Hitch(hitch); err != nil {
		return err
	}
	t.Go("the boss's reporter", b.reportTurns)
	t.Go("the boss's keeper", b.keepAlive)
	return nil
}

// Label says that the agents are scripted, or is empty.
func (b *Boss) Label() string { return b.settings().Label }

// StartedWith reports whether two model flags, where given, name the models in use.
func (b *Boss) StartedWith(bossFlag, workerFlag string) bool {
	options := b.settings()
	asked, err := ChooseModels(b.team.Collars, options.Env, bossFlag, workerFlag)
	same := func(flag string, x, y collar.Choice) bool {
		return flag == "" || x.Collar == y.Collar && x.Model == y.Model
	}
	return err == nil && same(bossFlag, asked.Boss, options.Models.Boss) && same(workerFlag, asked.Worker, options.Models.Worker)
}

func (b *Boss) settings() Options {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.options
}

// AddProjects starts a worker in each project that has none. One that cannot
// start shows why in its row, and the others work on.
func (b *Boss) AddProjects(projects []config.Project) error {
	var errs []error
	for _, project := range projects {
		state, options := b.team.State(), b.settings()
		name := agents.Name(config.NameFrom(cmp.Or(project.Name, project.Dir)))
		if slices.ContainsFunc(state.Workers(), func(w *agents.Agent) bool {
			return w.Dir == project.Dir && strings.HasPrefix(string(w.Name), string(name))
		}) {
			continue
		}
		model := options.Models.Worker
		hitch := team.Hitch{Env: options.Env, Spec: agents.Spec{
			Name: name, Kind: agents.WorkerKind, Collar: model.Collar, Model: model.Model, Effort: model.Effort, Dir: project.Dir, Yolo: options.Yolo,
		}}
		for n := 2; state.Agent(hitch.Name) != nil; n++ {
			hitch.Name = agents.Name(fmt.Sprintf("%s-%d", name, n))
			hitch.Fault = fmt.Errorf("the name %s is taken; use --project NAME=%s, or run ggboss resume %s", name, project.Dir, hitch.Name)
		}
		if model.Collar == "" {
			hitch.Args = []string{options.Env.Shell()}
		}
		hitch.Brief = func() string { return team.Brief(hitch.Name) + "\n" + workerBrief }
		errs = append(errs, b.team.Hitch(hitch))
	}
	return errors.Join(errs...)
}

func (b *Boss) brief() string { return bossBrief + b.recollection() }

// recollection is for a launch that cannot resume the conversation so far.
func (b *Boss) recollection() string {
	const entries, each = 40, 1500
	var text strings.Builder
	for _, entry := range b.Chat.Tail(entries) {
		switch {
		case entry.Kind == PromptEntry && entry.Receipt == agents.Delivered:
			fmt.Fprintf(&text, "%s said: %s\n", entry.Who, clip(entry.Text, each))
		case entry.Kind == AnswerEntry:
			fmt.Fprintf(&text, "You said: %s\n", clip(entry.Text, each))
		case entry.Kind == DispatchEntry:
			fmt.Fprintf(&text, "You sent %s: %s\n", entry.Who, clip(entry.Text, each))
		}
	}
	if text.Len() == 0 {
		return ""
	}
	return "\n# Earlier in this conversation\n\nThis has all been acted on. Do not do it again.\n\n" + text.String()
}

func clip(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return text
}

func (b *Boss) stream(output driver.Output) {
	kind := AnswerEntry
	if output.Thinking {
		kind = ThinkingEntry
	}
	b.Chat.stream(kind, output.Text)
}

// Address reads a leading [scope:NAME] of a message for the boss into its scope.
func (b *Boss) Address(message *agents.Message) error {
	rest, tagged := strings.CutPrefix(message.Text, "[scope:")
	name, text, closed := strings.Cut(rest, "]")
	if !tagged || !closed {
		return nil
	}
	if message.Text = strings.TrimLeft(text, " "); name == "all" {
		return nil
	}
	message.Scope = agents.Name(name)
	_, err := b.Worker(message.Scope)
	return err
}

// keepAlive launches the boss again when it dies, or has failed and gets new mail.
func (b *Boss) keepAlive(ctx context.Context) {
	var tried agents.MessageID
	var restarted time.Time
	for {
		boss, err := b.team.AwaitAgent(ctx, agents.BossName, func(a *agents.Agent) bool {
			return a.State == agents.Exited || a.State == agents.Failed && len(a.Inbox) > 0 && newestPrompt(a) != tried
		})
		if err != nil {
			return
		}
		select {
		case <-time.After(time.Until(restarted.Add(restartPause))):
		case <-ctx.Done():
			return
		}
		if now, _ := b.team.Agent(agents.BossName); now != nil && now.Launch == boss.Launch {
			tried, restarted = newestPrompt(now), time.Now()
			b.revive(ctx)
		}
	}
}

func newestPrompt(boss *agents.Agent) agents.MessageID {
	for _, message := range slices.Backward(boss.Inbox) {
		if message.Priority != agents.Behind {
			return message.ID
		}
	}
	return ""
}

// revive resumes the boss's conversation, or failing that begins one that recalls it.
func (b *Boss) revive(ctx context.Context) {
	for _, fresh := range []bool{false, true} {
		if err := b.team.Restart(agents.BossName, fresh); err != nil {
			return
		}
		if boss, err := b.team.Ready(ctx, agents.BossName); err == nil || boss == nil || !boss.Prompted {
			return
		}
	}
}

// ToggleThinking turns the boss's thinking on or off from its next turn, and saves that.
func (b *Boss) ToggleThinking() error {
	level := ""
	err := b.team.Change(agents.BossName, false, func(spec *agents.Spec) {
		if spec.Effort == "" {
			level = cmp.Or(b.settings().Models.Boss.Effort, defaultThinking)
		}
		spec.Effort = level
	})
	return errors.Join(err, b.settings().Store.ChangeSettings(func(s *config.Settings) { s.BossThinkingLevel = level }))
}

// Clear empties the chat and gives the boss a new conversation. Workers keep theirs.
func (b *Boss) Clear() error {
	b.Chat.clear()
	err := b.team.Restart(agents.BossName, true)
	b.Chat.clear() // of what ending its turn has added
	return err
}
