package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/agents/backlog"
	"ggboss/agents/lane"
	"ggboss/agents/lane/site"
)

// Listed is a lane as the user sees it.
type Listed struct {
	Name    agents.Name   `json:"name"`
	Task    agents.TaskID `json:"task"`
	Project agents.Name   `json:"project"`
	Branch  string        `json:"branch"`
	Base    string        `json:"base"`
	Dir     string        `json:"dir"`
	Stage   lane.Stage    `json:"stage"`
	Ahead   int           `json:"ahead"`
	Behind  int           `json:"behind"`
	Port    int           `json:"port"`
	// Conflicts are those that are foreseen.
	Conflicts []lane.Clash `json:"conflicts"`
	Note      string       `json:"note"`
	URL       string       `json:"url,omitempty"`

	ID agents.LaneID `json:"-"`
}

// List describes a lane. It leaves out the conflicts with any that has ended.
func List(book lane.Book, l lane.Lane, outlook lane.Outlook) Listed {
	listed := Listed{
		Name: l.Name, Task: l.Task, Project: l.Project, Branch: l.Branch, Base: l.Base, Stage: l.Stage, Port: l.Port,
		Ahead: outlook.Ahead, Behind: outlook.Behind, Conflicts: []lane.Clash{}, Note: l.Note, URL: l.Request.URL, ID: l.ID,
	}
	if l.Dir != "" {
		listed.Dir = agents.Spec{Host: l.Host, Dir: l.Dir}.Place()
	}
	for _, clash := range outlook.Conflicts {
		if other, isOpen := book.Get(clash.Lane); clash.Lane == "" || isOpen && other.Ending == "" {
			listed.Conflicts = append(listed.Conflicts, lane.Clash{With: clash.With, Files: clash.Files})
		}
	}
	return listed
}

// Remark is the most useful thing to say of it beside its stage, on one line.
func (l Listed) Remark() string {
	var parts []string
	for _, clash := range l.Conflicts {
		parts = append(parts, fmt.Sprintf("conflicts with %s: %s", clash.With, strings.Join(clash.Files[:min(len(clash.Files), 3)], ", ")))
	}
	note, _, _ := strings.Cut(l.Note, "\n")
	return strings.Join(slices.DeleteFunc(append(parts, note, l.URL), func(part string) bool { return part == "" }), "; ")
}

// Lanes lists those that have not ended, with what was last foreseen of them.
func (s *Scheduler) Lanes() []Listed {
	all, states := []Listed{}, s.laneStates(s.team.State())
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, state := range states {
		if state.Ending != "" {
			continue
		}
		listed := List(s.book, state.Lane, s.outlooks[state.ID])
		if listed.Stage = state.Shown(); s.jobs[state.ID] != nil {
			listed.Note = cmp.Or(s.jobs[state.ID].failure, listed.Note)
		}
		if i := s.tasks.Index(state.Task); i >= 0 && s.tasks[i].Status == backlog.Blocked {
			listed.Note = "blocked: " + s.tasks[i].Notes
		}
		all = append(all, listed)
	}
	return all
}

// Refresh looks at every lane's folder and base.
func (s *Scheduler) Refresh(ctx context.Context) {
	isSeen := map[string]bool{}
	for _, l := range s.Book().Open {
		if !isSeen[l.Repository()] {
			isSeen[l.Repository()] = true
			s.foresee(ctx, l.Repository(), func(agents.LaneID) bool { return true })
		}
	}
}

// Diff is all of a lane's change, also after it has been closed.
func (s *Scheduler) Diff(ctx context.Context, l lane.Lane) (string, error) {
	report, err := s.order(ctx, site.Order{Verb: site.Diff}, l)
	return report.Patch, err
}

// laneItems returns what the lanes have for the user's inbox. A blocked task has its own item.
func (s *Scheduler) laneItems() (items []attention.Item) {
	land := s.pace().Land
	for _, l := range s.laneStates(s.team.State()) {
		task, known := s.task(l.Task)
		isOwn := known && task.Status == backlog.InProgress
		item := attention.Item{
			ID: attention.IDOf(l.ID, l.Stage, l.Since.UnixNano(), l.Tree, l.Note), Kind: attention.Review, Agent: l.Name, Task: l.Task, Lane: l.ID,
			Subject: l.Title, Text: strings.TrimSpace(l.Note + "\n\n" + l.Card), Since: l.Since, Choices: laneChoices(l.Lane), TakesText: l.Task != "" || l.Agent != nil,
		}
		switch shown := l.Shown(); {
		case l.Ending != "" || known && !task.Status.Finished() && !isOwn || l.Behind != "" || len(l.Outbox) > 0 || l.IsSetAside:
			continue
		case shown == lane.Review && (isOwn || l.Task == "") && goesOnUnasked(l.Lane, land):
			continue
		case shown == lane.Review:
			item.Text = strings.TrimSpace(s.foreseen(l.Lane) + "\n\n" + item.Text)
		case shown == lane.Queued && l.Ticket.IsWaiting:
			item.Kind, item.Text, item.Choices, item.TakesText = attention.Conflict, "It has not landed: "+l.Note, []attention.Choice{}, false
		case shown == lane.Conflict && !isOwn && !l.IsAtWork:
			item.Kind = attention.Conflict
		case shown == lane.Proposed && !isOwn && l.Note != "":
			item.Choices = item.Choices[len(item.Choices)-2:]
		default:
			continue
		}
		items = append(items, item)
	}
	return items
}

// foreseen is a sentence on a lane's conflicts, or "".
func (s *Scheduler) foreseen(l lane.Lane) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if clashes := (Listed{Conflicts: List(s.book, l, s.outlooks[l.ID]).Conflicts}).Remark(); clashes != "" {
		return "It " + clashes + "."
	}
	return ""
}

func laneChoices(l lane.Lane) []attention.Choice {
	choices := []attention.Choice{
		{Label: "Land it on " + cmp.Or(l.Base, "your branch"), Act: attention.Land},
		{Label: "Open a pull request", Act: attention.Propose},
		{Label: "Discard it", Act: attention.Discard},
		{Label: "Leave it for later", Act: attention.Dismiss},
	}
	if l.Request.URL != "" {
		choices[1].Label = "Push it to its pull request"
		return choices[1:]
	}
	return choices
}

// answerLane carries out one of those choices.
func (s *Scheduler) answerLane(ctx context.Context, id agents.LaneID, act attention.Act) (err error) {
	switch act {
	case attention.Discard:
		_, err = s.Discard(ctx, string(id))
	case attention.Dismiss:
		err = s.record(id, func(l *lane.Lane, _ *backlog.Task) { l.IsSetAside = true })
	default:
		_, err = s.Queue(ctx, string(id), agents.MessageID(agents.NewID()), act == attention.Propose)
	}
	return err
}
