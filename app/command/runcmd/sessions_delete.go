package runcmd

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/sessions"
	"ggboss/app/command"
	"ggboss/config"
)

// SessionsDelete deletes a session.
type SessionsDelete struct {
	SessionName
	Yes bool `short:"y" help:"Confirm it."`
}

// SessionFate is what became of a session that was to be deleted.
type SessionFate struct {
	SessionInfo
	Deleted bool `json:"deleted"`
	// Reason is why it was kept. A dry run gives none.
	Reason string `json:"reason,omitempty"`
	// Saved tells of work that was only in its worktrees.
	Saved []string `json:"saved,omitempty"`
}

// Text implements Result.
func (f SessionFate) Text() string {
	what := fmt.Sprintf("the %s session %s", f.Kind, f.ID)
	switch {
	case f.Deleted:
		return strings.Join(append([]string{"Deleted " + what + "."}, f.Saved...), " ")
	case f.Reason != "":
		return "Kept " + what + ": " + f.Reason
	}
	return "Would delete " + what + command.When(f.Topic != "", ": "+f.Topic)
}

// Do implements Command.
func (d *SessionsDelete) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	store := SessionStore(ctx, c)
	s, err := store.Find(d.ID)
	if err != nil {
		return nil, err
	} else if !d.Yes {
		return nil, agents.Refuse("this would delete %s; add --yes", s.Path)
	}
	_ = s.Load() // a damaged session can be deleted like any other
	saved, err := store.Delete(ctx, s)
	if err != nil {
		return nil, agents.Refuse("the session %s is kept: %w", s.ID, err)
	}
	return SessionFate{SessionInfo: describeSession(s), Deleted: true, Saved: saved}, nil
}

// SessionsPrune deletes old sessions.
type SessionsPrune struct {
	OlderThan config.Duration `required:"" placeholder:"D" help:"Their least age, such as 30d or 12h."`
	Yes       bool            `short:"y" help:"Delete them. Without this they are only listed."`
	SessionFilter
}

// Pruned is the result of sessions prune.
type Pruned []SessionFate

// Text implements Result.
func (l Pruned) Text() string {
	if len(l) == 0 {
		return "No session here is that old. The boss's chats are pruned only with --kind boss."
	}
	var text string
	for _, fate := range l {
		text += fate.Text() + "\n"
	}
	return text + command.When(!l[0].Deleted && l[0].Reason == "", "Add --yes to delete them.")
}

// reaches keeps a prune to where it is given and, under another tool's name, to that tool's sessions.
// The boss's chats are those of every repository, so they go only when asked for by kind.
func (p *SessionsPrune) reaches(s sessions.Session, store sessions.Store, alias string) bool {
	switch {
	case s.Kind == sessions.BossKind:
		return p.Kind == sessions.BossKind
	case s.AtHome && store.InRepository:
		return false
	case p.Kind != "":
		return true
	case alias == config.GGAlias:
		return s.Kind != sessions.FusionKind
	case alias == config.PanglossAlias:
		return s.Kind == sessions.FusionKind
	}
	return true
}

// Do implements Command.
func (p *SessionsPrune) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	store, cutoff := SessionStore(ctx, c), time.Now().Add(-p.OlderThan.Duration)
	pruned, kept := Pruned{}, 0
	err := p.each(store, func(s sessions.Session, info SessionInfo) bool {
		if !p.reaches(s, store, c.Env.Get(config.AliasVar)) || !s.Before(cutoff) {
			return true
		}
		fate := SessionFate{SessionInfo: info, Deleted: p.Yes}
		if p.Yes {
			var err error
			if fate.Saved, err = store.Delete(ctx, s); err != nil {
				fate.Deleted, fate.Reason, kept = false, err.Error(), kept+1
			}
		}
		pruned = append(pruned, fate)
		return true
	})
	switch kept {
	case 0:
		return pruned, err
	case len(pruned):
		return pruned, cmp.Or(err, agents.Refuse("no session could be deleted"))
	}
	return pruned, cmp.Or(err, fmt.Errorf("%d of %d sessions could not be deleted", kept, len(pruned)))
}
