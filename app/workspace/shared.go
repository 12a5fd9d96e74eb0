package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/agents/driver"
	"ggboss/agents/evidence"
	"ggboss/agents/feed"
	"ggboss/agents/team"
	"ggboss/app/command"
	"ggboss/app/command/agentcmd"
	"ggboss/app/command/table"
	"ggboss/app/sound"
	"ggboss/config"
	"ggboss/panes"
	"ggboss/panes/dialog"
	"ggboss/vt"
	"ggboss/vt/keeper"
	"ggboss/vt/pty"
)

const (
	maxPrompts = 500
	// viewSlot has the layout and the draft, for a client that returns to a new server.
	viewSlot keeper.Key = "view"
)

// Shared is what all of a team's workspaces have in common, and what outlasts each.
type Shared struct {
	home     config.Home
	host     command.Host
	log      *slog.Logger
	team     *team.Team
	settings atomic.Pointer[command.Preferences]
	radio    sound.Radio
	palette  atomic.Pointer[vt.Palette]
	reviews  *reviews

	mu sync.Mutex
	// clients has the one last typed in last.
	clients []*viewer
	left    memory
	prompts []string
	deleted []deleted
	// lastEnv is that of the client that attached last. It tells which desktop the user sits at.
	lastEnv config.Environment
	// seen has when each agent's latest turn that someone has looked at ended.
	seen map[agents.Name]time.Time
}

// memory is what a client leaves for the next one. It is saved with the session too.
type memory struct {
	View  panes.View  `json:"layout"`
	Draft string      `json:"draft,omitempty"`
	Scope agents.Name `json:"scope,omitempty"`
	// RunDrafts are the drafts in the other chats.
	RunDrafts    map[agents.Name]string `json:"runDrafts,omitempty"`
	DialogDrafts dialog.Drafts          `json:"dialogDrafts,omitempty"`
	// HasDialog is for the same client, after a takeover.
	HasDialog bool `json:"dialog,omitempty"`
	at        time.Time
}

// viewer is a client, as the others know it.
type viewer struct {
	// stale is told when something shared has changed.
	stale chan struct{}
	wants map[driver.Screen]want
	// looksAt is the focused agent, while the window has the desktop's focus.
	looksAt agents.Name
	alerts  []byte
}

// want is the size that a client shows a pane at, and the one it has when none does.
type want struct{ shown, hidden vt.Size }

// NewShared reads the settings. If they are broken, the defaults hold and each workspace says why.
func NewShared(home config.Home, host command.Host, log *slog.Logger) *Shared {
	s := &Shared{home: home, host: host, log: log, seen: map[agents.Name]time.Time{}}
	s.radio.Changed = s.refresh
	s.settings.Store(command.DefaultPreferences())
	s.palette.Store(new(vt.DefaultPalette()))
	s.reload()
	return s
}

// Serve follows the settings file for a team until ctx ends.
func (s *Shared) Serve(ctx context.Context, t *team.Team) {
	if s.team = t; t.Keeper.Slot(viewSlot).Recall(&s.left) {
		s.left.at = time.Now()
	}
	s.reviews = readReviews(t.Place)
	t.Go("raising alerts", s.watchCalls)
	t.Go("closing panes", s.closePanes)
	if err := s.home.Watch(ctx, map[string]func(){config.FileName: s.reload}); err != nil {
		s.log.Error("edits to the settings will not be followed", "error", err)
	}
}

func (s *Shared) reload() {
	settings, err := table.All().LoadPreferences(s.home)
	if err != nil {
		s.log.Error("the settings were not changed", "error", err)
		kept := *s.settings.Load()
		kept.Problem, settings = err, &kept
	}
	s.settings.Store(settings)
	s.refresh()
	if s.team != nil {
		s.team.Touch() // for whoever pushes alerts
	}
}

func (s *Shared) refresh() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tellAll()
}

func (s *Shared) tellAll() {
	for _, client := range s.clients {
		pty.Nudge(client.stale)
	}
}

// Config is the latest good configuration.
func (s *Shared) Config() config.Config { return s.settings.Load().Config }

// Palette is the colours of the terminal that reported last. It holds while nobody is attached.
func (s *Shared) Palette() vt.Palette { return *s.palette.Load() }

func (s *Shared) learnColor(reply string) vt.Palette {
	palette := s.Palette()
	palette.Learn(reply)
	s.palette.Store(&palette)
	return palette
}

func (s *Shared) join(env config.Environment) (*viewer, memory) {
	s.mu.Lock()
	defer s.mu.Unlock()
	client := &viewer{stale: make(chan struct{}, 1)}
	s.clients, s.lastEnv = append(s.clients, client), env
	if b := s.host.Boss(); b != nil && s.left.at.IsZero() && len(s.clients) == 1 {
		_, saved := b.Session()
		_ = json.Unmarshal(saved, &s.left) // with none, the defaults hold
		for _, entry := range b.Chat.Tail(10 * maxPrompts) {
			if entry.Kind == feed.PromptEntry && entry.Who == "you" {
				s.prompts = append(s.prompts, entry.Text)
			}
		}
	} else if s.left.at.IsZero() && len(s.clients) == 1 {
		saved, _ := os.ReadFile(s.team.Place.Path(layoutFile))
		_ = json.Unmarshal(saved, &s.left.View) // as above
	}
	left := s.left
	s.left.Draft, s.left.RunDrafts, s.left.DialogDrafts = "", nil, nil // or two clients would each send it
	s.left.HasDialog = false
	return client, left
}

func (s *Shared) leave(client *viewer, left memory) {
	s.show(client, nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clients = slices.DeleteFunc(s.clients, func(c *viewer) bool { return c == client })
	if len(s.clients) == 0 {
		go s.radio.Stop()
	}
	if left.Draft == "" {
		left.Draft = s.left.Draft
	} else if s.left.Draft != "" {
		s.prompts = append(s.prompts, s.left.Draft) // Up still finds it
	}
	s.left = left
	s.saveView(left)
}

// layoutFile keeps the layout of a team with no boss, and so no session.
const layoutFile = "layout.json"

// saveView keeps a view for continue.
func (s *Shared) saveView(m memory) {
	if b := s.host.Boss(); b != nil {
		b.SaveView(config.CompactJSON(m))
		return
	}
	path := s.team.Place.Path(layoutFile)
	if len(m.View.Tabs) == 0 {
		_ = os.Remove(path) // there may be none
	} else if _, err := os.Stat(s.team.Place.Path()); err == nil { // a team that is down has no folder
		if err := config.WriteJSON(path, m.View); err != nil {
			s.log.Error("save the layout", "error", err)
		}
	}
}

func (s *Shared) waiting(state agents.Team) []attention.Item {
	return agentcmd.Waiting(s.team, state, s.host.Scheduler())
}

// closePanes drops the shells and pop-ups whose programs have ended. After a login, the agent that it was for starts again.
func (s *Shared) closePanes(ctx context.Context) {
	tried := map[agents.LaunchID]bool{}
	isDue := func(a *agents.Agent) bool { return a.IsDueToClose() && !tried[a.Launch] }
	for {
		state, err := s.team.Await(ctx, func(state agents.Team) bool { return slices.ContainsFunc(state.Agents, isDue) })
		if err != nil {
			return
		}
		pane := state.Agents[slices.IndexFunc(state.Agents, isDue)]
		tried[pane.Launch] = true
		err = s.team.Drop(pane.Name)
		if host := state.Agent(pane.Beside); err == nil && host != nil && host.Cause == agents.LoggedOut && pane.Closes == agents.OnSuccess {
			err = s.team.Restart(host.Name, false)
		}
		if err != nil {
			s.log.Error("close a pane", "pane", pane.Name, "error", err)
		}
	}
}

// show records which panes a client shows, and at what size.
func (s *Shared) show(client *viewer, wants map[driver.Screen]want) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := client.wants
	client.wants = wants
	s.resize(before)
	s.resize(wants)
}

// typedIn makes a client the one that sets the size of the panes that it shows.
func (s *Shared) typedIn(client *viewer) {
	s.host.Reach().Typed()
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.Index(s.clients, client); i >= 0 && i < len(s.clients)-1 {
		s.clients = append(slices.Delete(s.clients, i, i+1), client)
		s.resize(client.wants)
	}
}

func (s *Shared) resize(panes map[driver.Screen]want) {
	for pane, w := range panes {
		size := w.hidden
		for _, client := range s.clients {
			if other, shows := client.wants[pane]; shows {
				size = other.shown
			}
		}
		if size.Cols > 0 && size.Rows > 0 {
			pane.Resize(size)
		}
	}
}

func (s *Shared) remember(prompt string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n := len(s.prompts); n == 0 || s.prompts[n-1] != prompt {
		s.prompts = append(s.prompts[max(n-maxPrompts, 0):], prompt)
	}
}

func (s *Shared) earlierPrompts() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.prompts)
}

func (s *Shared) markSeen(agent *agents.Agent) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if agent != nil && agent.Last != nil && !s.seen[agent.Name].Equal(agent.Last.Ended) {
		s.seen[agent.Name] = agent.Last.Ended
		s.tellAll()
	}
}

// unseen is the verdict on a finished turn that nobody has looked at, or "".
func (s *Shared) unseen(agent *agents.Agent) (verdict, detail string) {
	if agent.State != agents.Idle || agent.Kind == agents.BossKind || agent.Run != "" || agent.Last == nil || agent.Last.Outcome != agents.Completed {
		return "", ""
	}
	s.mu.Lock()
	seen := s.seen[agent.Name].Equal(agent.Last.Ended)
	s.mu.Unlock()
	tasks := s.host.Scheduler()
	switch {
	case seen:
		return "", ""
	case tasks == nil || !agent.IsJudged():
		return "done", ""
	case tasks.IsJudging(agent.Name):
		return "checking", ""
	}
	card := tasks.LastCard(agent)
	if card == nil {
		return "", ""
	}
	words := map[evidence.Status]string{evidence.Unverified: "unverified", evidence.Partial: "partial", evidence.Blocked: "gave up"}
	return cmp.Or(words[card.Verdict()], "done"), strings.Join(append([]string{card.Evidence.Size()}, card.Evidence.Reasons...), "; ")
}
