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
	"ggboss/vt"
)

// workIn returns a lane's work. Every turn there is about that, whoever has asked for it. The caller holds s.mu.
func (r *record) workIn(l lane.Lane) *work {
	w := r.workOf(l.Task)
	if w == nil {
		w = &work{Task: l.Task, Began: l.Opened}
	}
	r.turnTo(w)
	return w
}

// examineLane always gives evidence. Where the lane cannot be looked at, nothing in that holds.
func (s *Scheduler) examineLane(ctx context.Context, l lane.Lane, in evidence.Inquiry, rules rules) site.Report {
	report, err := s.order(ctx, site.Order{Verb: site.Judge, Inquiry: in, Rules: rules.forSite()}, l)
	if err != nil {
		report.Change, report.Evidence = lane.Change{Title: l.Title, Message: l.Message}, evidence.Unreachable{Cause: err}.Examine(ctx, in)
		report.Evidence.Reasons = []string{"its work could not be judged: " + vt.Plain(err.Error())}
	}
	report.Evidence.Lost = report.Lost
	return report
}

// guardLane saves the user's uncommitted work before a turn in a task's lane, since nothing keeps its agent out of the checkout.
func (s *Scheduler) guardLane(agent agents.Spec) {
	l, isOpen := s.Book().Get(agent.Lane)
	if !isOpen {
		return
	}
	ctx, cancel := context.WithTimeout(s.team.Context(), saveTime)
	defer cancel()
	report, err := s.order(ctx, site.Order{Verb: site.Protect}, l)
	g := guard{Saved: report.Saved}
	if err != nil {
		g.Failure = "Your uncommitted work was not saved first: " + err.Error()
	}
	s.team.NoteSaved(agent.Name, g.Saved)
	defer s.remember()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.of(agent.Name).workIn(l).Guard = g
}

// isAside reports whether a turn says nothing new of a lane's work. It has left that as it was, and
// has either answered only a warning, or come after the work was accepted, as an answer to a question does.
func isAside(l lane.Lane, v *verdict) bool {
	turn, card := v.turn, v.card
	isAccepted := slices.Contains([]lane.Stage{lane.Review, lane.Queued, lane.Landing, lane.Proposed}, l.Stage)
	takesBack := card.Status == evidence.Blocked || card.Status == evidence.Partial
	isNoWarning := func(m agents.Message) bool { return (!m.Now || m.From != Sender()) && !isCurfew(m) }
	onlyWarned := len(turn.Messages) > 0 && !slices.ContainsFunc(turn.Messages, isNoWarning)
	return card.Evidence.Tree == l.Tree && len(v.report.Lost) == 0 && (onlyWarned || isAccepted && !takesBack)
}

// outcomeInLane is outcomeOf for a task that is not done until it has landed.
func outcomeInLane(card *feed.Card, rules rules, report site.Report) (backlog.Status, backlog.Hold, string) {
	status, hold, notes := outcomeOf(card, rules)
	if status == backlog.Done {
		status = backlog.InProgress
	}
	return status, hold, strings.TrimSpace(notes + " " + strings.Join(slices.Concat(report.Cautions, report.Notes), " "))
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
	cautions := strings.TrimSpace(strings.Join(report.Cautions, "\n") + "\n" + seen.LossText())
	switch {
	case !isOffered && l.Stage == lane.Conflict:
	case !isOffered, report.IsEmpty && l.Task == "":
		l.Enter(lane.Coding, strings.Join(report.Cautions, "\n"))
	case cautions != "":
		l.Enter(lane.Review, cautions)
	case report.IsEmpty && card.LeftUndone() != "":
		l.Enter(lane.Review, "It has changed nothing, and says that it skipped: "+card.LeftUndone()+"\nSend it back, or discard it.")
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
