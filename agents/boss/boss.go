// Package boss is the agent that the user talks to: its chat, the events that it is told,
// and its tools. It is a client of the scheduler, as the command line is.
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
	"ggboss/agents/driver/headless"
	"ggboss/agents/feed"
	"ggboss/agents/scheduler"
	"ggboss/agents/team"
	"ggboss/config"
)

//go:embed brief.md
var bossBrief string

const (
	defaultThinking = "high"
	// restartPause keeps a boss that dies at once from being launched in a loop.
	restartPause = 5 * time.Second
)

// Options is how a boss is started.
type Options struct {
	Models Models
	Env    config.Environment
	// Store is where settings are saved.
	Store config.Home
	// Label is shown wherever the agents are not real.
	Label string
	// Earlier is a session to go on with.
	Earlier *Session `json:"-"`
}

// ForScheduler is the workers' share of the options.
func (o Options) ForScheduler() scheduler.Options {
	return scheduler.Options{Model: o.Models.Worker, Env: o.Env, Home: o.Store}
}

// Boss runs the boss of one team.
type Boss struct {
	Chat      *feed.Feed
	scheduler *scheduler.Scheduler
	team      *team.Team
	recorder  *recorder

	// mu may be taken under the team's lock, so the team is never called under it.
	mu      sync.Mutex
	options Options
	// answering is the message that began the boss's turn.
	answering agents.Message
	// untold are the tasks that were started since the boss last got a message.
	untold     []string
	compacting bool
	silences   map[agents.Name]*silence
}

// New returns a boss that listens to a scheduler, and is yet to be started.
func New(t *team.Team, s *scheduler.Scheduler, options Options) *Boss {
	b := &Boss{team: t, scheduler: s, options: options, silences: map[agents.Name]*silence{}}
	b.recorder = &recorder{home: options.Store, log: t.Log, slot: t.Keeper.Slot(sessionSlot)}
	b.Chat = feed.New(b.recorder.entry)
	s.Listen(b)
	return b
}

// Start launches the boss. A boss that cannot run is still in the roster, with the cause.
// ready is called once the chat is there, and before the boss is briefed.
func (b *Boss) Start(ready func()) error {
	t, options := b.team, b.settings()
	// A folder of its own, so that no project's settings or hooks apply to it.
	dir := options.Store.Path("boss")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	model := options.Models.Boss
	hitch := team.Hitch{
		Spec: agents.Spec{Name: agents.BossName, Kind: agents.BossKind, Collar: cmp.Or(model.Collar, collar.Usual()[0]), Model: model.Model, Effort: model.Effort, Dir: dir},
		Env:  options.Env,
	}
	b.Equip(&hitch)
	if earlier := options.Earlier; earlier != nil {
		if err := b.recorder.reopen(earlier); err != nil {
			return err
		}
		b.Chat.Restore(earlier.Entries)
		was := earlier.saved(hitch.Spec)
		hitch.Earlier, hitch.Account = was.Conversation, was.Account
	}
	if model.Collar == "" {
		hitch.Fault = agents.ErrNoCLI
		b.Chat.Add(feed.Entry{Kind: feed.NoticeEntry, Text: installHint(t.Collars)})
	}
	t.Observe(b.observe)
	ready()
	b.remember()
	if err := t.Hitch(hitch); err != nil {
		return err
	}
	b.Resume()
	return b.restore(options.Earlier)
}

// Resume sets the boss's own work going.
func (b *Boss) Resume() {
	b.team.Go("reviving the boss", b.keepAlive)
	if err := b.settings().Store.Watch(b.team.Context(), map[string]func(){config.LinksFile: b.linkFollower()}); err != nil {
		b.problem(fmt.Errorf("changes to the links will not be followed: %w", err))
	}
}

// Equip gives the boss's hitch the functions that make it one. Any other is left as it is.
func (b *Boss) Equip(h *team.Hitch) {
	if h.Kind == agents.BossKind {
		h.Brief, h.Stream, h.Feed, h.Compose, h.Compact, h.CompactAt = b.brief, b.stream, b.Chat, b.compose, b.compact, compactAt
	}
}

func (b *Boss) problem(err error) {
	if err != nil && b.team.Context().Err() == nil {
		b.Chat.Add(feed.Entry{Kind: feed.ProblemEntry, Text: err.Error()})
	}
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
	return err == nil && same(bossFlag, asked.Boss, options.Models.Boss) && same(workerFlag, asked.Worker, b.scheduler.Model())
}

func (b *Boss) settings() Options {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.options
}

func (b *Boss) stream(output headless.Output) {
	kind := feed.AnswerEntry
	if output.Thinking {
		kind = feed.ThinkingEntry
	}
	if !b.isCompacting() {
		b.Chat.Stream(kind, output.Text)
	}
}

// Address reads a leading [scope:NAME] of a message for the boss into its scope.
func (b *Boss) Address(message *agents.Message) (err error) {
	if message.Scope, message.Text = cutScope(message.Text); message.Scope != "" {
		_, err = b.scheduler.Worker(message.Scope)
	}
	return err
}

func cutScope(text string) (scope agents.Name, rest string) {
	rest, tagged := strings.CutPrefix(text, "[scope:")
	name, rest, closed := strings.Cut(rest, "]")
	if !tagged || !closed {
		return "", text
	}
	if name == "all" {
		name = ""
	}
	return agents.Name(name), strings.TrimLeft(rest, " ")
}

func withScope(scope agents.Name, text string) string {
	return fmt.Sprintf("[scope:%s] %s", cmp.Or(scope, "all"), text)
}

// keepAlive launches the boss again when it dies, or has failed and gets new mail.
func (b *Boss) keepAlive(ctx context.Context) {
	var tried agents.MessageID
	var restarted time.Time
	var last agents.LaunchID
	for {
		boss, err := b.team.AwaitAgent(ctx, agents.BossName, func(a *agents.Agent) bool {
			return a.State == agents.Exited || a.State == agents.Failed && (a.Prompted && a.Launch != last || len(a.Inbox) > 0 && newestPrompt(a) != tried)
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
			last = cmp.Or(b.team.State().Agent(agents.BossName), now).Launch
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
	err := b.team.Change(agents.BossName, func(spec *agents.Spec) {
		if spec.Effort == "" {
			level = cmp.Or(b.settings().Models.Boss.Effort, defaultThinking)
		}
		spec.Effort = level
	})
	return errors.Join(err, b.settings().Store.ChangeSettings(func(s *config.Settings) { s.BossThinkingLevel = level }))
}
