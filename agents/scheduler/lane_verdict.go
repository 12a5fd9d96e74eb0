package scheduler

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/collar"
	"ggboss/agents/evidence"
	"ggboss/agents/feed"
	"ggboss/agents/lane"
	"ggboss/agents/lane/site"
)

// creditLane returns a lane's work. Every turn there is about that, whoever has asked for it. The caller holds s.mu.
func (r *record) creditLane(l lane.Lane, turn *agents.Turn) *work {
	w := r.workOf(l.Task)
	if w == nil {
		w = &work{Task: l.Task, Began: l.Opened}
	}
	r.turnTo(w)
	w.add(turn)
	return w
}

// examineLane always gives evidence. Where the lane cannot be looked at, nothing in that holds.
func (s *Scheduler) examineLane(ctx context.Context, l lane.Lane, in evidence.Inquiry, rules rules) site.Report {
	report, err := s.order(ctx, site.Order{Verb: site.Judge, Inquiry: in, Rules: rules.forSite()}, l)
	if err != nil {
		seen := evidence.Unreachable{Cause: err}.Examine(ctx, in)
		seen.Reasons = append(seen.Reasons, err.Error())
		return site.Report{Evidence: seen, Change: lane.Change{Title: l.Title, Message: l.Message}}
	}
	return report
}

// isAside reports whether a turn says nothing new of a lane's work. It has left that as it was, and
// has either answered only a warning, or come after the work was accepted, as an answer to a question does.
func isAside(l lane.Lane, turn *agents.Turn, card *feed.Card) bool {
	isAccepted := slices.Contains([]lane.Stage{lane.Review, lane.Queued, lane.Landing, lane.Proposed}, l.Stage)
	takesBack := card.Status == evidence.Blocked || card.Status == evidence.Partial
	isNoWarning := func(m agents.Message) bool { return !m.Now || m.From != Sender() }
	onlyWarned := len(turn.Messages) > 0 && !slices.ContainsFunc(turn.Messages, isNoWarning)
	return card.Evidence.Tree == l.Tree && (onlyWarned || isAccepted && !takesBack)
}

// outcomeInLane is outcomeOf for a task that is not done until it has landed.
func outcomeInLane(card *feed.Card, rules rules, report site.Report) (backlog.Status, backlog.Hold, string) {
	status, hold, notes := outcomeOf(card, rules)
	if status == backlog.Done {
		status = backlog.InProgress
	}
	return status, hold, strings.TrimSpace(notes + " " + strings.Join(report.Notes, " "))
}

// takeVerdict moves a lane as the verdict on its work says.
func takeVerdict(l *lane.Lane, card *feed.Card, report site.Report) {
	seen := card.Evidence
	if l.IsQueued() {
		l.Setback = "it has changed since it was queued"
	}
	l.Change, l.Merit, l.Ticket.Asker = report.Change, "", ""
	l.Message = cmp.Or(card.Message, l.Message)
	l.Card = strings.TrimSpace(seen.Describe() + "\n" + strings.Join(report.Notes, "\n"))
	isOffered := card.Outcome == agents.Completed && seen.Holds() && (l.Task != "" || seen.Verdict == evidence.Done)
	switch {
	case !isOffered && l.Stage == lane.Conflict:
	case !isOffered, report.IsEmpty && l.Task == "":
		l.Enter(lane.Coding, "")
	case report.IsEmpty && l.Request.URL == "":
		l.Ending = lane.Empty
	case l.Request.URL != "" && l.Request.Tree == l.Tree:
		l.Enter(lane.Proposed, "")
	case seen.Checked && seen.Verify != nil && len(seen.TestChanges) == 0:
		l.Enter(lane.Review, "")
		l.Merit = lane.Proven
	default:
		l.Enter(lane.Review, "")
		l.Merit = lane.Holds
	}
}

// writeLane puts a verdict in a lane, after its task. The caller holds s.changing.
func (s *Scheduler) writeLane(v *verdict) error {
	if v.worker.Lane == "" {
		return nil
	}
	s.hurry(v.worker.Lane)
	agent := agentOf(s.team.State(), v.worker.Lane)
	return s.changeLane(v.worker.Lane, func(l *lane.Lane) error {
		if agent != nil && agent.Prompted {
			l.Conversation, l.HadYolo = agent.Conversation, agent.Yolo || agent.HadYolo
			l.Model = collar.Choice{Collar: agent.Collar, Model: agent.Model, Effort: agent.Effort}
		}
		takeVerdict(l, v.card, v.report)
		l.Title = cmp.Or(l.Title, subjectOf(v.turn.Cause().Text))
		return nil
	})
}
