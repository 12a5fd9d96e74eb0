package team

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"ggboss/agents"
	"ggboss/agents/git"
	"ggboss/agents/worktree"
	"ggboss/config"
	"ggboss/vt"
)

// guard keeps the user's uncommitted work from a hitched agent: it is saved before each turn, and looked for afterwards.
// Workers and workflows have theirs seen to where their work is judged.
type guard struct {
	mu    sync.Mutex
	repo  *worktree.Repository
	saved worktree.Saved
	// users are the files that changed while the agent was at rest. It may do as it likes with its own.
	users    map[string]bool
	restedAt time.Time
	// ended is the end of a turn that has yet to be looked at. It is set under the team's lock, so not under mu.
	ended atomic.Pointer[time.Time]
}

func isGuarded(spec agents.Spec) bool {
	return spec.Collar != "" && spec.Kind == "" && spec.Run == "" && spec.Host == "" && !spec.Guest
}

// Protect saves the user's uncommitted work in the checkout that an agent works in or beside. With none, the repository is nil.
func (t *Team) Protect(ctx context.Context, spec agents.Spec, env config.Environment) (*worktree.Repository, worktree.Saved, error) {
	dir := cmp.Or(spec.Checkout, spec.Dir)
	if !isGuarded(spec) || git.IsOutside(dir) {
		return nil, worktree.Saved{}, nil
	}
	repo, _ := worktree.Open(ctx, dir, t.Place.Home, env) // in what git cannot open, nothing is uncommitted
	if repo == nil {
		return nil, worktree.Saved{}, nil
	}
	saved, err := repo.Protect(ctx, "your uncommitted work, before a turn of "+string(spec.Name))
	return repo, saved, err
}

func (t *Team) guardTurn(m *member, spec agents.Spec) {
	g := &m.guard
	g.mu.Lock()
	defer g.mu.Unlock()
	t.lookForLoss(t.ctx, m) // of the last turn, before its entry is replaced
	var err error
	if g.repo, g.saved, err = t.Protect(t.ctx, spec, m.hitch.Env); err != nil && t.ctx.Err() == nil {
		t.NoteVanished(spec.Name, "Your uncommitted work was not saved before its turn: "+err.Error())
	}
	t.NoteSaved(spec.Name, g.saved.ID)
	if g.users == nil {
		g.users = map[string]bool{}
	}
	for _, file := range g.saved.Files {
		if file.Time.After(g.restedAt) || spec.Checkout != "" {
			g.users[string(file.Path)] = true
		}
	}
}

// watchWork is called under the team's lock, with each of an agent's events.
func (t *Team) watchWork(m *member, event agents.Event) {
	agent := t.state.Agent(event.Agent)
	switch {
	case agent == nil || !isGuarded(agent.Spec):
	case event.Type == agents.TurnStarted && agent.Typing().ID == "": // the user has typed the prompt
		t.Go("saving uncommitted work", func(context.Context) { t.guardTurn(m, agent.Spec) })
	case event.Type == agents.TurnEnded:
		m.guard.ended.Store(&event.At)
		t.Go("looking for uncommitted work", func(ctx context.Context) { t.endGuard(ctx, m) })
	}
}

func (t *Team) endGuard(ctx context.Context, m *member) {
	m.guard.mu.Lock()
	defer m.guard.mu.Unlock()
	t.lookForLoss(ctx, m)
}

// lookForLoss looks once for each turn that has ended. The caller holds the guard's lock.
func (t *Team) lookForLoss(ctx context.Context, m *member) {
	g := &m.guard
	ended := g.ended.Swap(nil)
	if ended == nil {
		return
	}
	repo := g.repo
	g.repo, g.restedAt = nil, *ended
	if repo == nil {
		return
	}
	loss, err := repo.Vanished(ctx, g.saved)
	t.logged("look for uncommitted work", err)
	loss.Overwritten = nil // the user may have asked for that
	loss.Gone = slices.DeleteFunc(loss.Gone, func(name string) bool { return !g.users[name] })
	if loss.IsGrave() {
		t.NoteVanished(t.nameOf(m), loss.Text())
	}
	if err == nil {
		t.NoteSaved(t.nameOf(m), "")
	}
}

// NoteVanished puts a loss of the user's work in the inbox, until they have seen it.
func (t *Team) NoteVanished(name agents.Name, text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	text = vt.PlainLines(text)
	if agent := t.state.Agent(name); agent != nil && !strings.Contains(agent.Vanished, text) {
		t.note(agents.Event{Type: agents.WorkVanished, Agent: name, Reason: strings.TrimSpace(agent.Vanished + "\n" + text)})
	}
}

// Unguard looks for loss at once, as for an agent that is about to be dropped, and returns the agent as it then is.
func (t *Team) Unguard(ctx context.Context, name agents.Name) *agents.Agent {
	if m, _, err := t.member(name); err == nil {
		m.guard.ended.Store(new(time.Now()))
		t.endGuard(ctx, m)
	}
	return t.State().Agent(name)
}
