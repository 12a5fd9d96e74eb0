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
	"ggboss/agents/backlog"
	"ggboss/agents/collar"
	"ggboss/agents/consent"
	"ggboss/agents/driver"
	"ggboss/agents/feed"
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
	Env    config.Environment
	// Store is where settings are saved.
	Store config.Home
	// Label is shown wherever the agents are not real.
	Label string
	// Earlier is a session to go on with.
	Earlier *Session `json:"-"`
	// Chime is called when a worker has finished, and again when all is at rest.
	Chime func(allClear bool) `json:"-"`
}

// Boss runs the boss of one team.
type Boss struct {
	Chat     *feed.Feed
	Plan     *Plan
	team     *team.Team
	recorder *recorder
	started  time.Time
	// realDirs has the real path of each worker's folder.
	realDirs sync.Map

	// mu may be taken under the team's lock, so the team is never called under it.
	mu      sync.Mutex
	options Options
	// answering is the message that began the boss's turn.
	answering agents.Message
	workers   map[agents.Name]*record
	// untold are the tasks that were started since the boss last got a message.
	untold     []string
	compacting bool
	// questions are the open ones about checks, and excused the names under [verify] that the user has said to go on without.
	questions []question
	excused   []string
	// reviewing keeps a task from being judged again twice. It is taken before the other locks.
	reviewing     sync.Mutex
	reportedFault string
	// remembering keeps an older memory from overtaking a newer one. It is taken before the other locks.
	remembering sync.Mutex
}

// record is what the boss keeps of one worker.
type record struct {
	// works has one for each unfinished task and one for its talk, the latest last.
	works []*work
	// asking is the task whose question is the last word in its pane.
	asking     agents.TaskID
	repository consent.Repository
	// judged is closed once its latest turn has been reported.
	judged chan struct{}
	// reported is when the last turn that has been reported ended.
	reported time.Time
	card     *feed.Card
	// recent are its last turns, for a CLI that must take over from another.
	recent  []*agents.Turn
	collar  string
	silence silence
}

// of returns a worker's record. The caller holds b.mu.
func (b *Boss) of(worker agents.Name) *record {
	if b.workers[worker] == nil {
		b.workers[worker] = &record{judged: make(chan struct{})}
		close(b.workers[worker].judged)
	}
	return b.workers[worker]
}

// New returns a boss that is yet to be started.
func New(t *team.Team, options Options) *Boss {
	b := &Boss{team: t, started: time.Now(), options: options, workers: map[agents.Name]*record{}, recorder: &recorder{home: options.Store, log: t.Log, slot: t.Keeper.Slot(sessionSlot)}}
	b.Chat, b.Plan = feed.New(b.recorder.entry), newPlan(b)
	return b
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
		Spec: agents.Spec{Name: agents.BossName, Kind: agents.BossKind, Collar: cmp.Or(model.Collar, "claude"), Model: model.Model, Effort: model.Effort, Dir: dir},
		Env:  options.Env,
	}
	b.Dress(&hitch)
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
	b.Plan.open() // first, since the boss's brief lists the tasks
	b.remember()
	if err := t.Hitch(hitch); err != nil {
		return err
	}
	b.run()
	return b.restore(options.Earlier)
}

func (b *Boss) run() {
	t, options := b.team, b.settings()
	t.Go("reviving the boss", b.keepAlive)
	t.Go("the backlog", b.Plan.run)
	followed := map[string]func(){
		backlog.FileName: b.Plan.reload, config.LinksFile: b.linkFollower(), config.FileName: b.review, consent.FileName: b.review,
	}
	if err := options.Store.Watch(t.Context(), followed); err != nil {
		b.Chat.Add(feed.Entry{Kind: feed.ProblemEntry, Text: "Outside edits to tasks, links and checks will not be followed: " + err.Error()})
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
	return err == nil && same(bossFlag, asked.Boss, options.Models.Boss) && same(workerFlag, asked.Worker, options.Models.Worker)
}

func (b *Boss) settings() Options {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.options
}

func (b *Boss) stream(output driver.Output) {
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
		_, err = b.Worker(message.Scope)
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
