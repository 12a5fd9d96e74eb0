package scheduler

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/collar"
	"ggboss/agents/lane"
	"ggboss/agents/lane/site"
	"ggboss/agents/team"
	"ggboss/config"
)

//go:embed lane.md
var laneBrief string

func taskMessage(task backlog.Task) agents.Message {
	text := strings.TrimSpace("Task: " + task.Title + "\n\n" + task.Description)
	return agents.Message{ID: task.Message, From: Sender(), Text: text + Reminder, Fresh: task.Fresh, Task: task.ID}
}

// assign gives a task that has just been dispatched to its lane. One that is run again goes on in the lane that it has.
func (s *Scheduler) assign(id agents.TaskID) error {
	task, _ := s.task(id)
	book := s.Book()
	l, exists := book.Of(id)
	if !exists {
		l = lane.Lane{Name: s.freeName(lane.NameOf(task.Title)), Task: id, Project: task.Project, Opened: time.Now()}
		l.ID, l.Base = lane.IDOf(l.Name), task.Base
		l.Host, l.Root = config.SplitHost(task.BoundTo.Dir)
		l.Enter(lane.Setup, "")
	}
	if l.Stage == lane.Setup {
		l.Note, l.Awaits = "", nil
	} else if l.Stage != lane.Conflict {
		l.Enter(lane.Coding, "")
	}
	if l.Dir == "" {
		l.Base = task.Base
	}
	l.Dispatch, l.Title, l.Returns, l.Outbox = task.Message, task.Title, 0, []agents.Message{taskMessage(task)}
	if task.With != "" && l.Tree == "" {
		l.Outbox, l.Run, l.IsRunStarted = nil, agents.RunID(agents.IDOf(task.Message)), false
	}
	s.hurry(l.ID)
	return s.writeBook(book.With(l))
}

// freeName returns a name that no agent, project or open lane has.
func (s *Scheduler) freeName(wanted agents.Name) agents.Name {
	state, book, name := s.team.State(), s.Book(), wanted
	isTaken := func() bool {
		_, isProject := s.Projects().Named(name)
		isLane := slices.ContainsFunc(book.Open, func(l lane.Lane) bool { return l.Name == name })
		return isProject || isLane || state.Agent(name) != nil || name == agents.BossName || string(name) == Sender().Name
	}
	for n := 2; isTaken(); n++ {
		name = agents.Name(fmt.Sprintf("%s-%d", wanted, n))
	}
	return name
}

// prepareLane makes a task's worktree, and sets that up.
func (s *Scheduler) prepareLane(ctx context.Context, l lane.Lane) error {
	if l.Dir == "" {
		task, _ := s.task(l.Task)
		awaited, _ := s.task(task.After)
		opened, err := s.order(ctx, site.Order{Verb: site.Open, Needs: awaited.Landed}, l)
		if err != nil {
			return err
		}
		s.tell(l, opened.Notes...)
		if err := s.bindBase(task, opened.Folder.Base); err != nil {
			return err
		}
		return s.record(l.ID, func(l *lane.Lane, _ *backlog.Task) {
			l.Folder = opened.Folder
			s.inheritSettings(l)
		})
	}
	rules := s.laneRules(l)
	if rules.fault != "" && len(rules.stray) == 0 {
		return agents.Refuse("%s", rules.fault)
	}
	report, err := s.order(ctx, site.Order{Verb: site.SetUp, Rules: rules.forSite()}, l)
	if err != nil {
		return err
	}
	if err := s.excuseSettings(l, report.Settings); err != nil {
		return err
	}
	s.tell(l, report.Notes...)
	if stray := config.StrayNames(s.team.Config().Setup, s.knownNames()); rules.setup == "" && len(stray) > 0 {
		s.tell(l, fmt.Sprintf("[setup] in %s names %q, which is no project, and nothing for %s.", config.FileName, strings.Join(stray, ", "), l.Project))
	}
	defer s.reviewLater()
	return s.record(l.ID, func(l *lane.Lane, _ *backlog.Task) {
		if l.Awaits, l.Note = report.Awaits, "it waits for your consent to run its setup; see ggboss inbox"; len(l.Awaits) == 0 {
			l.Enter(lane.Coding, "")
		}
	})
}

// bindBase gives the checkout's branch, as the first of some lanes has found it, to those that wait behind that one.
// They were handed over together, so a later switch of the checkout must not send the rest elsewhere.
func (s *Scheduler) bindBase(first backlog.Task, base string) error {
	s.mu.Lock()
	areGoing := s.LanesGoing[first.Project]
	s.mu.Unlock()
	follows := func(t backlog.Task) bool {
		return t.Lane && t.Base == "" && t.Status == backlog.Pending && t.BoundTo == first.BoundTo
	}
	if tasks, _ := s.Tasks(); first.Base != "" || !areGoing || !slices.ContainsFunc(tasks, follows) {
		return nil
	}
	return s.Change(func(list *backlog.List) error {
		for i, t := range *list {
			if follows(t) {
				(*list)[i].Base = base
			}
		}
		return nil
	})
}

// deliver sends a lane's outbox to its agent.
func (s *Scheduler) deliver(_ context.Context, l lane.Lane) error {
	agent, recap, err := s.ensureAgent(l)
	if err != nil {
		return err
	}
	for _, message := range l.Outbox {
		if message.ID != l.Dispatch {
			message.Text, recap = recap+message.Text, ""
		}
		if _, err := s.team.SendOnce(message.ID, agent, message); err != nil {
			return err
		}
	}
	isSent := func(m agents.Message) bool {
		return slices.ContainsFunc(l.Outbox, func(sent agents.Message) bool { return sent.ID == m.ID })
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	return s.changeLane(l.ID, func(l *lane.Lane) error {
		l.Outbox = slices.DeleteFunc(l.Outbox, isSent)
		return nil
	})
}

// ensureAgent launches a lane's agent if none runs. recap is for one that knows nothing of the task.
func (s *Scheduler) ensureAgent(l lane.Lane) (name agents.Name, recap string, err error) {
	task, _ := s.task(l.Task)
	recap = strings.TrimSpace("Your folder has the work so far on this task: "+task.Title+"\n\n"+task.Description) + "\n\n"
	agent := agentOf(s.team.State(), l.ID)
	switch {
	case agent != nil && agent.State.Ended():
		err = s.team.Restart(agent.Name, false)
		fallthrough
	case agent != nil:
		if agent.Prompted || l.Task == "" {
			recap = ""
		}
		return agent.Name, recap, err
	case l.Task == "":
		return "", "", agents.Refuse("it has no agent to tell; its work is in %s", l.Dir)
	}
	hitch, err := s.hitchFor(l, task)
	if err != nil {
		return "", "", err
	}
	if hitch.Earlier.ID != "" {
		recap = ""
	}
	return hitch.Name, recap, s.team.Hitch(hitch)
}

// modelFor is a task's own model, or else that of its project's worker, or of its last agent.
func (s *Scheduler) modelFor(l lane.Lane, task backlog.Task) (collar.Choice, error) {
	usual := cmp.Or(l.Model, s.Model())
	if worker := s.projectWorker(l); worker != nil {
		usual = collar.Choice{Collar: worker.Collar, Model: worker.Model, Effort: worker.Effort}
	}
	own, _, _ := strings.Cut(task.Model, ",") // a workflow has several
	chosen, err := s.team.Collars.Choose(own)
	if own == "" || task.With == lane.Fusion {
		chosen, err = usual, nil
	}
	if chosen.Collar = cmp.Or(chosen.Collar, usual.Collar); err == nil && chosen.Collar == "" {
		err = fmt.Errorf("%w; give the task a --model", agents.ErrNoCLI)
	}
	return chosen, err
}

func (s *Scheduler) hitchFor(l lane.Lane, task backlog.Task) (team.Hitch, error) {
	model, err := s.modelFor(l, task)
	if err != nil {
		return team.Hitch{}, agents.Refuse("%w", err)
	}
	hitch := team.Hitch{Env: s.settings().Env, Spec: agents.Spec{
		Name: l.Name, Kind: agents.WorkerKind, Project: l.Project, Collar: model.Collar, Model: model.Model, Effort: model.Effort, Yolo: s.asWorker(l).Yolo,
		Host: l.Host, Dir: l.Dir, Branch: l.Branch, Checkout: l.Checkout, Lane: l.ID, Vars: l.Vars,
	}}
	s.Equip(&hitch)
	if err := s.team.Check(hitch); err != nil {
		return hitch, err
	}
	if hitch.Earlier = l.Conversation; l.Model.Collar != model.Collar || s.team.Check(hitch) != nil {
		hitch.Earlier = agents.Conversation{}
	}
	hitch.HadYolo = hitch.Earlier.ID != "" && l.HadYolo
	return hitch, nil
}

// HitchInLane starts an agent of the user's own in a new lane. The lane goes again if the agent cannot start.
func (s *Scheduler) HitchInLane(ctx context.Context, hitch team.Hitch, base, prompt string) (notes []string, err error) {
	project := s.projectAt(ctx, hitch.Dir)
	l := lane.Lane{ID: lane.IDOf(hitch.Name), Name: hitch.Name, Project: project.Name, Root: project.Dir, Opened: time.Now()}
	l.Base, l.Title = base, subjectOf(prompt)
	l.Enter(lane.Coding, "")
	here := site.Here{Home: s.settings().Home, Env: s.team.ForChecks(hitch.Env), Store: s.team.Place.Path("snapshots")}
	at := l
	at.Root = hitch.Dir
	opened, err := here.Do(ctx, site.Order{Verb: site.Open, Lanes: []lane.Lane{at}})
	if err != nil {
		return nil, err
	}
	l.Folder, hitch.Dir = opened.Folder, opened.Folder.Dir
	hitch.Lane, hitch.Branch, hitch.Checkout, hitch.Vars = l.ID, l.Branch, l.Checkout, l.Vars
	if l.Root != backlog.ProjectAt("", at.Root).Dir { // its project is the whole checkout
		l.Dir = opened.Top
	}
	spec := s.asWorker(l)
	spec.Yolo = spec.Yolo || hitch.Yolo
	prepared, err := here.Do(ctx, site.Order{Verb: site.SetUp, Lanes: []lane.Lane{l}, Rules: s.rulesFor(spec).forSite()})
	if err == nil {
		err = s.admit(l, hitch)
	}
	if err != nil {
		l.Ending = lane.Discarded
		_, unremoved := here.Do(context.WithoutCancel(ctx), site.Order{Verb: site.Close, Lanes: []lane.Lane{l}})
		return nil, errors.Join(err, unremoved)
	}
	s.problem(s.excuseSettings(l, prepared.Settings))
	if len(prepared.Awaits) > 0 {
		const note = "Its setup was not run, since you have not allowed that: %s. [setup] %s in %s runs a command in each new lane."
		prepared.Notes = append(prepared.Notes, fmt.Sprintf(note, strings.Join(prepared.Awaits, "; "), l.Project, config.FileName))
	}
	return append(opened.Notes, prepared.Notes...), nil
}

func subjectOf(prompt string) string {
	const longest = 72
	line, _, _ := strings.Cut(strings.TrimSpace(prompt), "\n")
	return agents.Clip(line, longest)
}

// admit records a hitched lane, and launches its agent. An earlier one of that name has lost its agent, and is let go.
func (s *Scheduler) admit(l lane.Lane, hitch team.Hitch) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	before := s.Book()
	book := before
	if earlier, found := book.Find(string(l.Name)); found && earlier.Name == l.Name && earlier.Ending == "" {
		if earlier.Task != "" || earlier.IsQueued() {
			return agents.Refuse("the name %s is a lane's; choose another", l.Name)
		}
		earlier.Ending = lane.LetGo
		book = book.Close(earlier)
	}
	if err := s.writeBook(book.With(l)); err != nil {
		return err
	}
	s.Equip(&hitch)
	if err := s.team.Hitch(hitch); err != nil {
		return errors.Join(err, s.writeBook(before))
	}
	return nil
}
