package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/lane"
	"ggboss/agents/lane/site"
	"ggboss/agents/worktree"
	"ggboss/config"
)

func enqueue(l *lane.Lane, ticket lane.Ticket) {
	ticket.Since = cmp.Or(l.Ticket.Since, time.Now())
	l.Ticket, l.Setback = ticket, ""
	l.Enter(lane.Queued, "")
}

func (s *Scheduler) enqueueUnasked(id agents.LaneID) error {
	return s.changeLane(id, func(l *lane.Lane) error {
		enqueue(l, lane.Ticket{AsRequest: s.pace().Land == config.LandPR || l.Request.URL != ""})
		return nil
	})
}

// Queue puts a lane in its repository's queue, at the user's word. The same asker's word counts once.
func (s *Scheduler) Queue(ctx context.Context, word string, asker agents.MessageID, asRequest bool) (lane.Lane, error) {
	if l, found := s.Book().Find(word); found && l.LastAsker == asker {
		return l, nil
	}
	l, err := s.findLane(word)
	if err != nil {
		return l, err
	}
	if _, err := s.team.Await(ctx, func(agents.Team) bool {
		state, _ := s.laneState(l.ID)
		return !state.IsJudged
	}); err != nil {
		return l, err
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	switch state, isOpen := s.laneState(l.ID); {
	case !isOpen || state.Ending != "" || state.Stage == lane.Landing:
		return l, nil
	case state.Stage == lane.Setup:
		return l, agents.Refuse("%s is not set up yet, so it has nothing to land", l.Name)
	case state.IsAtWork || state.IsJudged || state.Run != "" || state.Behind != "" || len(state.Outbox) > 0:
		return l, agents.Refuse("%s is still at work; wait for it, or stop it with ggboss interrupt %[1]s", l.Name)
	case state.Request.URL != "" && !asRequest:
		return l, agents.Refuse("%s has a pull request, %s; merge or close that", l.Name, state.Request.URL)
	case state.Stage == lane.Proposed:
		return l, nil
	}
	s.hurry(l.ID)
	if err := s.acceptSettings(l); err != nil {
		return l, err
	}
	return l, s.changeBoth(l.ID, func(l *lane.Lane, t *backlog.Task) {
		l.Returns, l.LastAsker = 0, asker
		enqueue(l, lane.Ticket{Asker: asker, AsRequest: asRequest})
		s.takeUp(t)
	})
}

// takeUp puts a lane's task in progress, with no new dispatch.
func (s *Scheduler) takeUp(t *backlog.Task) {
	if t.Status != backlog.InProgress || t.Hold != "" {
		t.SetHeld(backlog.InProgress, "", "")
	}
	t.Team, t.Message, t.FollowUps = s.team.Place.Name, "", 0
}

// QueueResult does the same for what a run has come to, in the repository of a folder.
func (s *Scheduler) QueueResult(ctx context.Context, l lane.Lane, asker agents.MessageID, asRequest bool) (lane.Lane, error) {
	project := s.projectAt(ctx, l.Root)
	s.changing.Lock()
	defer s.changing.Unlock()
	book := s.Book()
	if earlier, found := book.Find(string(l.Name)); found && (earlier.Ending == "" || earlier.LastAsker == asker) {
		return earlier, nil
	}
	l.ID, l.Project, l.Root, l.Opened, l.LastAsker = lane.IDOf(l.Name), project.Name, project.Dir, time.Now(), asker
	enqueue(&l, lane.Ticket{Asker: asker, AsRequest: asRequest})
	return l, s.writeBook(book.With(l))
}

// AwaitLanding returns a lane once it has left the queue. Meanwhile it tells of whatever holds it up.
func (s *Scheduler) AwaitLanding(ctx context.Context, id agents.LaneID, tell func(string)) (l lane.Lane, err error) {
	told := ""
	for {
		_, changed := s.team.Watch()
		state, isOpen := s.laneState(id)
		if l, _ = s.Book().Find(string(id)); !isOpen || l.Ending != "" && state.IsAtWork || l.Ending == "" && !l.IsQueued() {
			return l, nil
		}
		if len(l.Awaits) > 0 {
			return l, agents.NeedUser("%s is queued, and waits for your consent to run: %s; see ggboss inbox", l.Name, strings.Join(l.Awaits, "; "))
		}
		if l.Note != told && l.Note != "" {
			told = l.Note
			tell(fmt.Sprintf("%s: %s", l.Name, l.Note))
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return l, context.Cause(ctx)
		}
	}
}

// land takes a batch from the queue.
func (s *Scheduler) land(ctx context.Context, lanes []lane.Lane) error {
	for _, l := range lanes {
		if l.Ticket.IsWaiting {
			continue
		}
		if err := s.record(l.ID, func(l *lane.Lane, _ *backlog.Task) { l.Enter(lane.Landing, "") }); err != nil {
			return err
		}
	}
	rules := s.laneRules(lanes[0])
	report, err := site.Report{}, agents.Refuse("%s", rules.fault)
	if rules.fault == "" {
		report, err = s.order(ctx, site.Order{Verb: site.Land, Rules: rules.forSite()}, lanes...)
	}
	if err != nil && !errors.Is(err, agents.ErrRefused) {
		return err
	}
	isWaiting := true
	for _, l := range lanes {
		outcome := report.Outcomes[l.ID]
		if err != nil {
			outcome = site.Outcome{Fate: site.Stuck, Change: l.Change, Reason: err.Error()}
		}
		isWaiting = isWaiting && outcome.Fate == site.Waits && len(outcome.Awaits) == 0
		if l.Ticket.IsWaiting && outcome.Fate == site.Waits && outcome.Reason == l.Note {
			continue
		}
		if err := s.record(l.ID, func(l *lane.Lane, t *backlog.Task) { s.takeOutcome(l, t, outcome, rules) }); err != nil {
			return err
		}
	}
	if isWaiting {
		return errNotYet
	}
	s.reviewLater()
	s.foreseeLater(lanes[0].ID)
	return nil
}

// takeOutcome moves a lane as the queue has found. One that has taken another turn meanwhile keeps that verdict, unless it has landed.
func (s *Scheduler) takeOutcome(l *lane.Lane, t *backlog.Task, outcome site.Outcome, rules rules) {
	if outcome.Fate == site.Proposed {
		l.Request = lane.Request{URL: outcome.URL, Pushed: outcome.Commit, Tree: outcome.Change.Tree}
	}
	if !l.IsQueued() && outcome.Fate != site.Landed {
		return
	}
	if outcome.Fate != "" {
		l.Change = outcome.Change
	}
	switch outcome.Fate {
	case site.Landed:
		l.Enter(lane.Landed, outcome.Reason)
		l.Landed, l.WasThere, l.Ending = outcome.Commit, outcome.WasThere, lane.HasLanded
		s.announce(*l, strings.TrimSpace(LandedText(*l)+" "+outcome.Reason))
	case site.Proposed:
		l.Enter(lane.Proposed, "")
		t.Set(t.Status, "Its pull request is "+outcome.URL)
		s.announce(*l, "Pushed to its pull request, "+outcome.URL)
	case site.Waits:
		l.Enter(lane.Queued, outcome.Reason)
		l.Awaits, l.Ticket.IsWaiting = outcome.Awaits, len(outcome.Awaits) == 0
	case site.Conflicts, site.Fails:
		s.sendLaneBack(l, t, outcome, rules)
	case site.Stuck:
		l.Enter(lane.Review, "")
		s.putToUser(l, outcome)
	default:
		l.Enter(lane.Queued, "")
	}
}

// LandedText says where a lane's change is.
func LandedText(l lane.Lane) string {
	base := cmp.Or(l.Base, "its base")
	if l.WasThere {
		return fmt.Sprintf("%s has this change already, at %.12s.", base, l.Landed)
	}
	return fmt.Sprintf("Landed on %s as %.12s.", base, l.Landed)
}

func (s *Scheduler) putToUser(l *lane.Lane, outcome site.Outcome) {
	l.Setback = strings.TrimSpace(outcome.Reason + "\n\n" + outcome.Output)
	l.Note, l.Merit = "It has not landed: "+l.Setback, ""
	if !l.HasFolder() {
		l.Ending = lane.LetGo
	}
	s.tell(*l, "It has not landed: "+outcome.Reason)
}

// sendLaneBack gives a conflict or a failure to the lane's own agent, while it has returns left.
func (s *Scheduler) sendLaneBack(l *lane.Lane, t *backlog.Task, outcome site.Outcome, rules rules) {
	stage := lane.Coding
	if outcome.Fate == site.Conflicts {
		stage = lane.Conflict
	}
	agent := agentOf(s.team.State(), l.ID)
	if hasAgent := t.ID != "" || agent != nil && !agent.IsProgram(); !hasAgent || l.Returns >= rules.followUps {
		if l.Enter(lane.Review, ""); stage == lane.Conflict {
			l.Enter(stage, "")
			l.Behind = outcome.Commit
		}
		s.putToUser(l, outcome)
		t.SetHeld(backlog.Blocked, backlog.Unlanded, agents.Clip("It has not landed: "+outcome.Reason, longestNotes))
		return
	}
	l.Enter(stage, "Sent back: "+outcome.Reason)
	l.Setback, l.Merit = strings.TrimSpace(outcome.Reason+"\n\n"+outcome.Output), ""
	l.Returns, l.Behind = l.Returns+1, outcome.Commit
	s.post(l, t, "Your change cannot land yet: "+l.Setback)
	t.Set(t.Status, agents.Clip(l.Note, longestNotes))
	s.announce(*l, l.Note)
}

// post puts a message of ggboss's own in a lane's outbox.
func (s *Scheduler) post(l *lane.Lane, t *backlog.Task, text string) {
	s.takeUp(t)
	l.Outbox = append(l.Outbox, agents.Message{ID: agents.MessageID(agents.NewID()), From: Sender(), Text: text + Reminder, Task: l.Task, Continues: true})
}

// catchUp merges the base into a lane that was sent back, since a sandboxed agent cannot, and says so in its message.
func (s *Scheduler) catchUp(ctx context.Context, l lane.Lane) error {
	report, err := s.order(ctx, site.Order{Verb: site.CatchUp}, l)
	if err != nil {
		return agents.Refuse("%w", err)
	}
	advice := fmt.Sprintf("ggboss has merged %s into your folder. Make your change work on top of that, without weakening a test or a check.", l.Base)
	if len(report.Conflicts) > 0 {
		const text = "ggboss has begun to merge %s into your folder. Resolve the conflicts in %s, and keep what both sides meant. Do not abort the merge; ggboss commits it."
		advice = fmt.Sprintf(text, l.Base, worktree.Few(report.Conflicts))
	}
	defer s.foreseeLater(l.ID)
	return s.record(l.ID, func(l *lane.Lane, _ *backlog.Task) {
		l.Forks, l.Contest, l.Behind = report.Folder.Forks, report.Folder.Contest, ""
		if len(l.Outbox) > 0 {
			l.Outbox[0].Text = strings.TrimSuffix(l.Outbox[0].Text, Reminder) + "\n\n" + advice + Reminder
		} else {
			l.Note += fmt.Sprintf("\n\n%s is being merged in %s. Resolve that there, and land it again.", l.Base, l.Dir)
		}
	})
}

// Comment sends the user's words to a lane's agent. Its answer is checked again.
func (s *Scheduler) Comment(word string, message agents.Message) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	l, err := s.findLane(word)
	switch agent := agentOf(s.team.State(), l.ID); {
	case err != nil:
		return err
	case l.Stage == lane.Landing:
		return agents.Refuse("%s is landing now, so it is too late for that", l.Name)
	case l.Run != "" && l.Stage != lane.Setup:
		return agents.Refuse("%s has its workflow at work; comment once that has ended", l.Name)
	case l.Task == "" && (agent == nil || agent.IsProgram()):
		return agents.Refuse("%s has no agent to tell; its work is in %s", l.Name, l.Dir)
	}
	s.hurry(l.ID)
	message.ID, message.Task, message.Continues = cmp.Or(message.ID, agents.MessageID(agents.NewID())), l.Task, true
	message.Text += Reminder
	return s.changeBoth(l.ID, func(l *lane.Lane, t *backlog.Task) {
		s.takeUp(t)
		reopen(l)
		l.Outbox, l.Returns = append(l.Outbox, message), 0
	})
}

// reopen takes a lane back to its agent.
func reopen(l *lane.Lane) {
	if l.IsQueued() {
		l.Setback = "it was sent back with comments"
	}
	if l.Stage != lane.Setup && l.Stage != lane.Conflict {
		l.Enter(lane.Coding, "")
	}
}
