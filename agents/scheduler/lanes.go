package scheduler

import (
	"context"
	"fmt"
	"slices"
	"time"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/feed"
	"ggboss/agents/lane"
	"ggboss/agents/lane/site"
	"ggboss/vt"
)

func (s *Scheduler) pace() agents.Pace {
	settings := s.team.Config()
	return s.team.State().Pace.Over(agents.Pace{Lanes: settings.Lanes, Land: settings.Land})
}

// readLanes is for the start. With a file that cannot be read no lane is changed, since that would overwrite it.
func (s *Scheduler) readLanes() {
	book, err := lane.Read(s.settings().Home, s.team.Place.Name)
	s.mu.Lock()
	s.book, s.unreadableBook = book, err
	s.mu.Unlock()
	s.problem(err)
}

// Book returns the lanes as they are now.
func (s *Scheduler) Book() lane.Book {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.book
}

// writeBook stores the lanes. The caller holds s.changing.
func (s *Scheduler) writeBook(book lane.Book) error {
	if s.unreadableBook != nil {
		return s.unreadableBook
	}
	if err := book.Write(s.settings().Home, s.team.Place.Name); err != nil {
		return err
	}
	s.mu.Lock()
	s.book = book
	s.mu.Unlock()
	s.team.Touch()
	return nil
}

// changeLane edits an open lane. One that has been closed is left so. The caller holds s.changing.
func (s *Scheduler) changeLane(id agents.LaneID, edit func(*lane.Lane) error) error {
	book := s.Book()
	l, isOpen := book.Get(id)
	if !isOpen {
		return nil
	}
	l.Outbox, l.Told = slices.Clone(l.Outbox), slices.Clone(l.Told)
	if err := edit(&l); err != nil {
		return err
	}
	return s.writeBook(book.With(l))
}

// changeBoth edits a lane, and first its task if that is still open. A crash between the two has the step done again.
// The caller holds s.changing.
func (s *Scheduler) changeBoth(id agents.LaneID, edit func(*lane.Lane, *backlog.Task)) error {
	return s.changeLane(id, func(l *lane.Lane) error {
		if task, known := s.task(l.Task); !known || task.Status.Finished() {
			edit(l, &backlog.Task{})
			return nil
		}
		_, err := s.changeTask(l.Task, func(t *backlog.Task) error {
			edit(l, t)
			return nil
		})
		return err
	})
}

// record is changeBoth for the end of a job. It leaves a lane alone that has been discarded meanwhile.
func (s *Scheduler) record(id agents.LaneID, edit func(*lane.Lane, *backlog.Task)) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	if l, _ := s.Book().Get(id); l.Ending != "" {
		return nil
	}
	return s.changeBoth(id, edit)
}

// agentOf returns the agent in a lane, or nil.
func agentOf(team agents.Team, id agents.LaneID) *agents.Agent {
	if i := slices.IndexFunc(team.Agents, func(a *agents.Agent) bool { return a.Lane == id && !a.Guest }); i >= 0 {
		return team.Agents[i]
	}
	return nil
}

func runOf(team agents.Team, id agents.RunID) *agents.Agent {
	if i := slices.IndexFunc(team.Agents, func(a *agents.Agent) bool { return a.Record == id && id != "" }); i >= 0 {
		return team.Agents[i]
	}
	return nil
}

func isAtWork(agent *agents.Agent) bool {
	isComing := func(m agents.Message) bool {
		return m.Receipt == agents.Typing || m.Receipt == agents.Accepted || m.Due(time.Now())
	}
	return !agent.State.Ended() && (agent.Turn != nil || slices.ContainsFunc(agent.Inbox, isComing))
}

// laneStates is how the open lanes stand. The team is read before them, so a turn that has ended there shows as being judged.
func (s *Scheduler) laneStates(team agents.Team) (all []LaneState) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.book.Open {
		state := LaneState{Lane: l}
		if j := s.jobs[l.ID]; j != nil {
			state.HasJob, state.NotBefore = j.isRunning, j.notBefore
		}
		if r := s.workers[l.Name]; r != nil {
			state.IsJudged = slices.ContainsFunc(r.hearings, func(h hearing) bool { return h.worker.Lane == l.ID })
		}
		if agent := agentOf(team, l.ID); agent != nil {
			state.Agent, state.IsAtWork = new(carriedBy(agent)), isAtWork(agent)
		}
		if run := runOf(team, l.Run); run != nil {
			state.IsRunGoing, state.HasRunEnded = !run.State.Ended(), run.State.Ended()
		}
		if report := s.Reports[l.Name]; isUnread(team.Agent(agents.BossName), report.Message) {
			state.Unread = &report
		}
		all = append(all, state)
	}
	return all
}

func (s *Scheduler) laneState(id agents.LaneID) (LaneState, bool) {
	for _, l := range s.laneStates(s.team.State()) {
		if l.ID == id {
			return l, true
		}
	}
	return LaneState{}, false
}

// HasLanesUnderWay reports whether some lane would stand still if the team stopped now, though no agent runs.
func (s *Scheduler) HasLanesUnderWay() bool {
	return slices.ContainsFunc(s.Book().Open, func(l lane.Lane) bool {
		return l.IsQueued() || l.Ending != "" || l.Stage == lane.Proposed || l.Stage != lane.Setup && (l.Behind != "" || len(l.Outbox) > 0)
	})
}

// findLane returns the open lane that the user means.
func (s *Scheduler) findLane(word string) (lane.Lane, error) {
	l, found := s.Book().Find(word)
	if !found || l.Ending != "" {
		return l, agents.Refuse("there is no open lane %q; see ggboss lanes", word)
	}
	return l, nil
}

// siteOf returns the machine that has a lane's repository.
func (s *Scheduler) siteOf(l lane.Lane) (site.Site, error) {
	if l.Host == "" {
		options := s.settings()
		return site.Here{Home: options.Home, Env: s.team.ForChecks(options.Env), Store: s.team.Place.Path("snapshots")}, nil
	}
	if far, isLinked := s.team.LinkTo(l.Host).(site.Site); isLinked {
		return far, nil
	}
	return nil, fmt.Errorf("no agent of this team runs on %s, so nothing reaches it; start one with ggboss --project %s", l.Host, l.Place())
}

// order has something done where some lanes are.
func (s *Scheduler) order(ctx context.Context, order site.Order, lanes ...lane.Lane) (site.Report, error) {
	place, err := s.siteOf(lanes[0])
	if err != nil {
		return site.Report{}, err
	}
	for _, l := range lanes {
		l.Outbox, l.Card = nil, ""
		order.Lanes = append(order.Lanes, l)
	}
	s.gitWork.RLock()
	defer s.gitWork.RUnlock()
	return place.Do(ctx, order)
}

// asWorker is a lane as a worker of its project. It skips prompts only where this team's worker, or its own hitched agent, does.
func (s *Scheduler) asWorker(l lane.Lane) agents.Spec {
	spec := agents.Spec{Name: l.Name, Project: l.Project, Host: l.Host, Dir: l.Root, Lane: l.ID}
	if l.Task == "" {
		agent := agentOf(s.team.State(), l.ID)
		spec.Yolo = agent != nil && agent.Yolo
	}
	if worker := s.projectWorker(l); worker != nil {
		spec.Yolo, spec.Dir = spec.Yolo || worker.Yolo, worker.Dir
	}
	return spec
}

// projectWorker returns the worker in a lane's project, or nil.
func (s *Scheduler) projectWorker(l lane.Lane) *agents.Agent {
	for _, worker := range s.team.State().Workers() {
		if s.projectOf(worker).Dir == l.Place() {
			return worker
		}
	}
	return nil
}

// laneRules are those of a lane's project. A name under [verify] that matches nothing holds up only a task.
func (s *Scheduler) laneRules(l lane.Lane) rules {
	r := s.rulesFor(s.asWorker(l))
	if l.Task == "" && len(r.stray) > 0 {
		r.fault, r.stray = "", nil
	}
	return r
}

func (r rules) forSite() site.Rules {
	return site.Rules{Setup: r.setup, Verify: r.verify, Consent: r.consent, Timeout: r.timeout}
}

// tell shows something of a lane in the chat.
func (s *Scheduler) tell(l lane.Lane, texts ...string) {
	for _, text := range texts {
		if text != "" {
			s.show(feed.Entry{Kind: feed.NoticeEntry, Text: vt.PlainLines(fmt.Sprintf("%s: %s", l.Name, text))})
		}
	}
}

// announce is tell for what a user who is away wants to know too.
func (s *Scheduler) announce(l lane.Lane, text string) {
	s.tell(l, text)
	if s.helpers.News != nil {
		s.helpers.News(fmt.Sprintf("%s: %s", l.Name, text))
	}
}
