// Package lanecmd has the commands that list, show, land and discard lanes.
package lanecmd

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"ggboss/agents"
	"ggboss/agents/lane"
	"ggboss/agents/lane/site"
	"ggboss/agents/scheduler"
	"ggboss/app/command"
	"ggboss/app/command/runcmd"
)

// Lanes lists the open ones.
type Lanes struct{}

// List is the result of lanes.
type List []scheduler.Listed

// Text implements Result.
func (l List) Text() string {
	var rows [][]string
	for _, one := range l {
		distance := fmt.Sprintf("+%d -%d %s", one.Ahead, one.Behind, one.Base)
		rows = append(rows, []string{string(one.Name), string(one.Project), string(one.Stage), one.Branch, distance, one.Remark()})
	}
	return cmp.Or(command.Columns("", rows), "There are no lanes.")
}

// Do implements Command.
func (*Lanes) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	if running := c.Scheduler(); running != nil {
		running.Refresh(ctx)
		return List(running.Lanes()), nil
	}
	book, err := lane.Read(c.Place.Home, c.Place.Name)
	if err != nil {
		return nil, err
	}
	byRepository := map[string][]lane.Lane{}
	for _, l := range book.Open {
		if l.Dir != "" && l.Ending == "" {
			byRepository[l.Repository()] = append(byRepository[l.Repository()], l)
		}
	}
	list, reports := List{}, map[string]site.Report{}
	for repository, lanes := range byRepository {
		reports[repository], _ = orderHere(ctx, c, site.Order{Verb: site.Foresee, Lanes: lanes}) // they are listed all the same
	}
	for _, l := range book.Open {
		if outlook := reports[l.Repository()].Outlooks[l.ID]; l.Ending == "" && !outlook.IsGone {
			list = append(list, scheduler.List(book, l, outlook))
		}
	}
	return list, nil
}

// orderHere is for a team that does not run, and so has no folder for snapshots.
func orderHere(ctx context.Context, c *command.Call, order site.Order) (site.Report, error) {
	if l := order.Lanes[0]; l.Host != "" {
		return site.Report{}, agents.Refuse("%s is on %s, which only a running team reaches; run ggboss continue", l.Name, l.Host)
	}
	store, err := os.MkdirTemp("", "ggboss-snapshots")
	if err != nil {
		return site.Report{}, err
	}
	defer func() { _ = os.RemoveAll(store) }()
	return site.Here{Home: c.Place.Home, Env: c.Env, Store: store}.Do(ctx, order)
}

// BookOf returns the lanes of the team that a call is for.
func BookOf(c *command.Call) (lane.Book, error) {
	if running := c.Scheduler(); running != nil {
		return running.Book(), nil
	}
	return lane.Read(c.Place.Home, c.Place.Name)
}

// named makes "." the focused agent.
func named(c *command.Call, word string) string {
	if word == "." {
		return string(cmp.Or(c.Focus, c.Caller, "."))
	}
	return word
}

// asRun is the run that a word names. That may be a pane of one that has ended.
func asRun(c *command.Call, word string, in runcmd.InRepository) runcmd.OfRun {
	if c.Team != nil {
		state := c.Team.State()
		if agent := state.Agent(agents.Name(word)); agent != nil {
			if run := cmp.Or(state.Agent(agent.Run), agent); run.Session() != "" {
				return runcmd.OfRun{ID: run.Session(), InRepository: runcmd.InRepository{Dir: run.Dir}}
			}
		}
	}
	return runcmd.OfRun{ID: word, InRepository: in}
}
