package scheduler

import (
	"context"
	"errors"
	"strings"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/forge"
	"ggboss/agents/lane"
	"ggboss/agents/lane/site"
)

// poll asks the forge about a lane's pull request.
func (s *Scheduler) poll(ctx context.Context, l lane.Lane) error {
	report, err := s.order(ctx, site.Order{Verb: site.Watch}, l)
	if err != nil {
		return errors.New(err.Error()) // no refusal, since the request is there all the same
	}
	news, conflictID := report.News, "conflict of "+l.Request.Pushed
	news.HasConflict = news.HasConflict && !l.IsTold(conflictID)
	isForAgent := l.Stage == lane.Proposed && (news.HasConflict || news.Failure.ID != "" || len(news.Comments) > 0)
	if news.Merged == "" && !news.IsClosed && !isForAgent {
		return errNotYet
	}
	rules := s.laneRules(l)
	return s.record(l.ID, func(l *lane.Lane, t *backlog.Task) {
		switch {
		case news.Merged != "":
			l.Enter(lane.Landed, "")
			l.Landed, l.Ending = news.Merged, lane.HasLanded
			s.announce(*l, LandedText(*l)+" That is on origin; git pull brings it here.")
		case l.IsQueued():
		case news.IsClosed:
			l.Enter(lane.Review, "")
			s.putToUser(l, site.Outcome{Reason: "its pull request, " + l.Request.URL + ", was closed"})
			l.Request.URL = ""
		case l.Stage != lane.Proposed:
		case news.HasConflict:
			l.Told = append(l.Told, conflictID)
			s.takeSetback(l, t, site.Outcome{Fate: site.Conflicts, Reason: "its pull request conflicts with " + l.Base, Commit: report.Change.Fork}, rules)
		case news.Failure.ID != "":
			l.Told = append(l.Told, news.Failure.ID)
			s.takeSetback(l, t, site.Outcome{Fate: site.Fails, Reason: "the checks of its pull request have failed", Output: news.Failure.Text}, rules)
		default:
			s.takeComments(l, t, news.Comments)
		}
	})
}

// takeSetback is sendLaneBack for a pull request. One that only the user can mend is still followed, since they may merge it.
func (s *Scheduler) takeSetback(l *lane.Lane, t *backlog.Task, outcome site.Outcome, rules rules) {
	if s.sendLaneBack(l, t, outcome, rules); len(l.Outbox) == 0 {
		l.Stage, l.Behind, l.Ending = lane.Proposed, "", ""
	}
}

func (s *Scheduler) takeComments(l *lane.Lane, t *backlog.Task, comments []forge.Remark) {
	texts := []string{"Review comments on your pull request. ggboss pushes what you change."}
	for _, comment := range comments {
		l.Told, texts = append(l.Told, comment.ID), append(texts, comment.Text)
	}
	text := agents.Clip(strings.Join(texts, "\n\n"), agents.MaxMessage/8)
	if agent := agentOf(s.team.State(), l.ID); t.ID == "" && (agent == nil || agent.IsProgram()) {
		l.Note = "Its pull request has new comments: " + l.Request.URL
		return
	}
	l.Enter(lane.Coding, "Sent back with the comments on its pull request.")
	l.Returns = 0
	s.post(l, t, text)
	s.tell(*l, l.Note)
}
