package scheduler

// Conflicts are foreseen after a lane's agent has used a tool that may write, after a landing, and when the user asks.
// There is no timer, so a resting team runs no git.

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/lane"
	"ggboss/agents/lane/site"
	"ggboss/agents/worktree"
)

const (
	// gatherTime lets a burst of edits count as one.
	gatherTime  = 300 * time.Millisecond
	foreseeTime = 30 * time.Second
)

// foreseeLater notes that a lane's folder or base may have changed. It may be called under the team's lock.
func (s *Scheduler) foreseeLater(id agents.LaneID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l, found := s.book.Find(string(id)); found {
		s.stirred[id] = l.Repository()
	}
	if s.isForeseeing {
		return
	}
	s.isForeseeing = true
	s.team.Go("foreseeing conflicts", func(ctx context.Context) {
		for {
			time.Sleep(gatherTime)
			s.mu.Lock()
			stirred := s.stirred
			s.stirred, s.isForeseeing = map[agents.LaneID]string{}, len(stirred) > 0 && ctx.Err() == nil
			s.mu.Unlock()
			if len(stirred) == 0 || ctx.Err() != nil {
				return
			}
			for _, repository := range slices.Compact(slices.Sorted(maps.Values(stirred))) {
				s.foresee(ctx, repository, func(id agents.LaneID) bool { return stirred[id] != "" })
			}
		}
	})
}

// foresee brings the outlooks of a repository's lanes up to date. If it cannot, the last ones stand.
func (s *Scheduler) foresee(ctx context.Context, repository string, hasChanged func(agents.LaneID) bool) {
	s.foreseeing.Lock()
	defer s.foreseeing.Unlock()
	order := site.Order{Verb: site.Foresee, Snapshots: map[agents.LaneID]string{}}
	var lanes []lane.Lane
	s.mu.Lock()
	for _, l := range s.book.Open {
		if l.Repository() != repository || l.Dir == "" || l.Ending != "" {
			continue
		}
		if lanes = append(lanes, l); !hasChanged(l.ID) {
			order.Snapshots[l.ID] = s.outlooks[l.ID].Snapshot
		}
	}
	s.mu.Unlock()
	if len(lanes) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, foreseeTime)
	defer cancel()
	report, err := s.order(ctx, order, lanes...)
	if err != nil {
		s.team.Log.Error("foresee conflicts", "error", err)
		return
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	defer s.team.Touch()
	for id, outlook := range report.Outlooks {
		s.problem(s.takeOutlook(id, outlook))
	}
}

// takeOutlook keeps an outlook, and acts on it. The caller holds s.changing.
func (s *Scheduler) takeOutlook(id agents.LaneID, outlook lane.Outlook) error {
	l, isOpen := s.Book().Get(id)
	if !isOpen || l.Ending != "" {
		return nil
	}
	s.mu.Lock()
	s.outlooks[id] = outlook
	s.mu.Unlock()
	if outlook.IsGone {
		return s.changeLane(id, func(l *lane.Lane) error {
			l.Ending = lane.LetGo
			return nil
		})
	}
	if agent := cmp.Or(s.projectWorker(l), agentOf(s.team.State(), id)); agent != nil {
		s.pruneLater(agent.Name)
	}
	return s.warn(l, outlook)
}

// warn tells an agent, once for each file, what another lane is changing too. One at rest is told when it next works.
func (s *Scheduler) warn(l lane.Lane, outlook lane.Outlook) error {
	agent := agentOf(s.team.State(), l.ID)
	if agent == nil || agent.Turn == nil || s.team.Pane(agent.Name) == nil {
		return nil
	}
	var told, parts []string
	for _, clash := range outlook.Conflicts {
		var files []string
		for _, file := range clash.Files {
			if id := agents.IDOf(clash.Lane, file); clash.Lane != "" && !l.IsTold(id) {
				told, files = append(told, id), append(files, file)
			}
		}
		if len(files) > 0 {
			parts = append(parts, fmt.Sprintf("The lane %s is also changing %s, in a way that will conflict with your change.", clash.With, worktree.Few(files)))
		}
	}
	if len(told) == 0 {
		return nil
	}
	text := strings.Join(parts, " ") + " Keep your edits there small, and go on with your task. This needs no answer."
	message := agents.Message{From: Sender(), Text: text, Now: true, Continues: true}
	if _, err := s.team.SendOnce(agents.MessageID(agents.IDOf(l.ID, told)), agent.Name, message); err != nil {
		return nil //nolint:nilerr // an agent that has ended needs no warning
	}
	return s.changeLane(l.ID, func(l *lane.Lane) error {
		l.Told = append(l.Told, told...)
		return nil
	})
}
