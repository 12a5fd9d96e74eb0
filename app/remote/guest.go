package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"ggboss/agents"
	"ggboss/agents/driver"
	"ggboss/agents/driver/terminal"
	"ggboss/agents/lane/site"
	"ggboss/agents/team"
	"ggboss/config"
	"ggboss/vt"
)

// guest is an agent that this machine runs for another, over one link.
type guest struct {
	team *team.Team
	name agents.Name
	env  config.Environment
}

func (g guest) pane() *terminal.Pane {
	pane, _ := g.team.Pane(g.name).(*terminal.Pane)
	return pane
}

func (g guest) hear(n note) {
	switch pane := g.pane(); {
	case pane == nil:
	case n.Typed != nil:
		_ = pane.Type(n.Typed) // its state says that it has ended
	case n.Input != nil:
		_ = pane.Write(n.Input)
	case n.Focus != nil:
		pane.TellFocus(*n.Focus)
	case n.Resize != vt.Size{}:
		pane.Resize(n.Resize)
	}
}

func (g guest) answer(ctx context.Context, c call) (r result, err error) {
	lasting := g.team.Context() // what has begun is finished, link or no link
	switch folder := g.team.Folder(g.name, g.env); c.Verb {
	case deliver:
		return g.deliver(lasting, c.Message)
	case choose:
		err = g.team.Answer(lasting, g.name, c.Question, c.Choice)
	case suspend:
		err = g.team.Suspend(lasting, g.name)
	case resume:
		err = g.team.Resume(lasting, g.name)
	case begin:
		r.Start = folder.Begin(ctx)
	case protect:
		r.Text, err = folder.Protect(ctx, c.Why)
	case diff:
		r.Text, err = folder.Diff(ctx, c.Base)
	case examine:
		r.Evidence = *folder.Examine(ctx, c.Inquiry)
	case inLane:
		here := site.Here{Home: g.team.Place.Home, Env: g.team.ForChecks(g.env), Store: g.team.Place.Path("snapshots")}
		r.Report, err = here.Do(ctx, *cmp.Or(c.Order, &site.Order{}))
	default:
		return g.atPane(lasting, c)
	}
	return r, err
}

func (g guest) atPane(ctx context.Context, c call) (r result, err error) {
	pane := g.pane()
	if pane == nil {
		return r, agents.Refuse("%s is not running", g.name)
	}
	switch c.Verb {
	case hold:
		r.Text = pane.Hold()
	case draft:
		r.Text, r.Found = pane.Draft()
	case interrupt:
		err = pane.Interrupt()
	case compact:
		err = pane.Compact(ctx)
	case abandon:
		err = pane.AbandonCompaction()
	case reclaim:
		if err = pane.Reclaim(ctx, c.Message); err == nil { // so that the id is taken again
			err = g.team.Cancel(c.Message.ID, "to be delivered again")
		}
	default:
		err = agents.Refuse("the ggboss on its host cannot %s; update it there", c.Verb)
	}
	return r, err
}

// deliver hands a message over now or not at all. Messages wait only where the user can list and cancel them.
func (g guest) deliver(ctx context.Context, m agents.Message) (result, error) {
	m.Fresh, m.Compact, m.NotBefore, m.Job = false, false, time.Time{}, nil
	ticket, err := g.team.SendOnce(m.ID, g.name, m)
	for err == nil {
		var p team.Progress
		switch p, err = ticket.Receipt(ctx); {
		case err != nil:
			return result{}, err
		case p.Receipt == agents.Cancelled || p.Receipt == agents.Queued && g.team.Cancel(p.ID, "it waits on the sender's machine") == nil:
			err = errors.New(p.Reason)
		case p.Receipt != agents.Queued:
			return result{Receipt: p.Receipt, Text: p.Reason}, nil
		}
	}
	return result{}, fmt.Errorf("%w: %w", driver.ErrNotSent, err)
}
