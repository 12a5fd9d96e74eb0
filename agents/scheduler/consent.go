package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/agents/backlog"
	"ggboss/agents/consent"
	"ggboss/agents/evidence"
	"ggboss/agents/feed"
	"ggboss/agents/lane"
	"ggboss/config"
	"ggboss/vt"
)

// rules is what the user's files say of how one worker's work is checked.
type rules struct {
	verify, setup string
	timeout       time.Duration
	followUps     int
	consent       consent.Record
	// fault says why it is not known which check the user wants.
	fault string
	// stray are the names under [verify] that are the fault.
	stray []string
}

func (s *Scheduler) answers() consent.Store { return consent.Store{Home: s.settings().Home} }

// rulesOf is rulesFor for an agent that may be in a lane.
func (s *Scheduler) rulesOf(agent agents.Spec) rules {
	if l, inLane := s.Book().Get(agent.Lane); inLane {
		return s.laneRules(l)
	}
	return s.rulesFor(agent)
}

func (r rules) inquiry() evidence.Inquiry {
	return evidence.Inquiry{Verify: r.verify, VerifyTimeout: r.timeout, Consent: r.consent, BadSettings: r.fault}
}

// rulesFor reads the files themselves, since the team's settings may be defaults that stand in for a broken file.
func (s *Scheduler) rulesFor(worker agents.Spec) rules {
	options := s.settings()
	settings, err := options.Home.Load()
	if err != nil {
		settings = s.team.Config()
	}
	r := rules{verify: settings.VerifyOf(string(worker.ProjectName())), timeout: settings.VerifyTimeout.Duration, followUps: settings.MaxFollowUps}
	r.setup = settings.SetupOf(string(worker.ProjectName()))
	if err != nil {
		r.fault = vt.Plain(fmt.Sprintf("its check is not known until %s is mended: %v", config.FileName, err))
	} else if r.verify == "" {
		r.stray = s.strayNames(settings)
	}
	if len(r.stray) > 0 {
		r.fault = vt.Plain(fmt.Sprintf("[verify] in %s names %q, which is no project; correct the name, or link that project",
			config.FileName, strings.Join(r.stray, ", ")))
	}
	r.consent = consent.Record{SkipPrompts: consent.Yes}
	if !worker.Yolo {
		r.consent, _ = s.answers().Get(s.repositoryOf(worker)) // with a broken file the user is asked, and the answer fails with the cause
	}
	return r
}

// strayNames lists the names under [verify] that no worker, link or task has, unless the user has said to go on without them.
func (s *Scheduler) strayNames(settings config.Config) []string {
	if len(settings.Verify) == 0 {
		return nil
	}
	stray := config.StrayNames(settings.Verify, s.knownNames())
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(stray, func(name string) bool { return slices.Contains(s.Excused, name) })
}

func (s *Scheduler) knownNames() []string {
	options := s.settings()
	known := map[string]bool{}
	for _, project := range slices.Concat(s.Projects(), LinkedProjects(options.Home, options.Env)) {
		known[string(project.Name)] = true
	}
	tasks, _ := s.Tasks()
	for i := range tasks {
		known[string(tasks[i].BoundTo.Name)] = true
	}
	return slices.Collect(maps.Keys(known))
}

func (s *Scheduler) repositoryOf(worker agents.Spec) consent.Repository {
	s.mu.Lock()
	var known consent.Repository
	if r := s.workers[worker.Name]; r != nil && worker.Lane == "" {
		known = r.repository
	}
	s.mu.Unlock()
	if known != "" {
		return known
	}
	return consent.Of(s.team.Context(), worker.Place(), s.settings().Env)
}

// question is whether ggboss may run the checks of a repository's projects.
type question struct {
	repository consent.Repository
	commands   []string
	// worker is the first of those projects, and task one that waits for the answer.
	worker agents.Name
	task   agents.TaskID
	since  time.Time
}

func (q question) item() attention.Item {
	return attention.Item{
		ID: attention.IDOf(q.repository, q.commands), Kind: attention.Consent, Agent: q.worker, Task: q.task, Since: q.since,
		Subject: vt.Plain(strings.Join(q.commands, "; ")),
		Text: vt.PlainLines(fmt.Sprintf("May ggboss run these commands in %s, to set up lanes and to check what workers say is done? They run the repository's code as you. "+
			"The answer is remembered until they change.\n\n    %s", q.repository, strings.Join(q.commands, "\n    "))),
		Choices: []attention.Choice{{Label: "Yes", Act: attention.Allow}, {Label: "No", Act: attention.Deny}},
	}
}

func (s *Scheduler) reviewLater() {
	s.team.Go("reviewing the checks", func(context.Context) { s.review() })
}

// review brings the consent questions up to date, and has each task judged again whose wait is over.
func (s *Scheduler) review() {
	if s.team.Context().Err() != nil {
		return
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	var all []question
	unasked := map[consent.Repository]bool{}
	ask := func(q question, isOpen bool) {
		unasked[q.repository] = unasked[q.repository] || isOpen
		if i := slices.IndexFunc(all, q.sameRepository); i >= 0 {
			all[i].commands, all[i].task = union(all[i].commands, q.commands), cmp.Or(all[i].task, q.task)
		} else if len(q.commands) > 0 {
			all = append(all, q)
		}
	}
	for _, worker := range s.team.State().Workers() {
		if worker.Collar == "" {
			continue
		}
		rules := s.rulesFor(worker.Spec)
		s.reportStray(rules)
		s.release(worker, rules)
		if rules.verify != "" || worker.Yolo {
			continue
		}
		q, setup := s.questionOf(worker, rules.consent.Repository)
		isOpen := rules.consent.MayRun(q.commands) == consent.Unasked
		if rules.setup == "" { // so that a lane need not ask again
			q.commands = union(setup, q.commands)
		}
		ask(q, isOpen)
	}
	for _, l := range s.Book().Open {
		if q := s.reviewLane(l); len(q.commands) > 0 {
			ask(q, true)
		}
	}
	all = slices.DeleteFunc(all, func(q question) bool { return !unasked[q.repository] })
	defer s.team.Touch()
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range all {
		if old := slices.IndexFunc(s.questions, all[i].sameRepository); old >= 0 {
			all[i].since = s.questions[old].since
		}
	}
	s.questions = all
}

// reviewLane lets a lane go on whose wait is over, or else returns its question. The caller holds s.changing.
func (s *Scheduler) reviewLane(l lane.Lane) question {
	task, _ := s.task(l.Task)
	if len(l.Awaits) == 0 && task.Hold != backlog.Consent && task.Hold != backlog.Settings {
		return question{}
	}
	rules := s.laneRules(l)
	q := question{repository: rules.consent.Repository, commands: l.Awaits, worker: l.Name, task: l.Task, since: time.Now()}
	if agent := agentOf(s.team.State(), l.ID); agent != nil {
		s.release(agent, rules)
	}
	written := rules.verify
	if l.Stage == lane.Setup {
		written = rules.setup
	}
	if task.Hold == backlog.Consent && task.Evidence != nil {
		q.commands = union(q.commands, task.Evidence.Awaits)
	}
	if written == "" && rules.consent.MayRun(q.commands) == consent.Unasked {
		return q
	}
	if len(l.Awaits) > 0 {
		s.problem(s.changeLane(l.ID, func(l *lane.Lane) error {
			l.Awaits, l.Note = nil, ""
			return nil
		}))
	}
	return question{}
}

func (q question) sameRepository(other question) bool { return q.repository == other.repository }

func union(some, more []string) []string {
	all := slices.Clone(some)
	for _, one := range more {
		if !slices.Contains(all, one) {
			all = append(all, one)
		}
	}
	return all
}

// questionOf has the checks that were last found in a worker's folder, and those that its tasks wait for. setup is what was found for a lane.
func (s *Scheduler) questionOf(worker *agents.Agent, repository consent.Repository) (q question, setup []string) {
	s.mu.Lock()
	found := s.of(worker.Name).latest().Start
	s.mu.Unlock()
	q = question{repository: repository, commands: found.Checks.Commands(), worker: worker.Name, since: time.Now()}
	for _, t := range s.heldBy(worker.Name, backlog.Consent) {
		if t.Evidence != nil {
			q.commands, q.task = union(q.commands, t.Evidence.Awaits), t.ID
		}
	}
	return q, found.Setup.Commands
}

// release has a resting worker's tasks judged again, if they have waited for what has since been given.
func (s *Scheduler) release(worker *agents.Agent, rules rules) {
	if worker.Turn != nil || s.IsJudging(worker.Name) {
		return
	}
	// The work has the say, and not the task, or a backlog that cannot be written would have it judged for ever.
	again := func(task agents.TaskID) bool {
		s.mu.Lock()
		w := s.of(worker.Name).workOf(task)
		waits := w != nil && w.Waits
		s.mu.Unlock()
		return waits && s.judgeAgain(worker, task)
	}
	for _, t := range s.heldBy(worker.Name, backlog.Consent) {
		answered := t.Evidence == nil || rules.verify != "" || rules.consent.MayRun(t.Evidence.Awaits) != consent.Unasked
		if answered && !again(t.ID) {
			s.problem(s.block(t.ID, "", "Its last turn is no longer known. Check it, then run it again or accept it."))
		}
	}
	if rules.fault != "" {
		return
	}
	for _, t := range s.heldBy(worker.Name, backlog.Settings) {
		again(t.ID)
	}
}

// reportStray tells the user of a name under [verify] that matches nothing, once. The caller holds s.changing.
func (s *Scheduler) reportStray(rules rules) {
	if len(rules.stray) > 0 && rules.fault != s.reportedFault {
		s.reportedFault = rules.fault
		s.show(feed.Entry{Kind: feed.ProblemEntry, Text: rules.fault + ". Until then, only a project with a check of its own there can finish work."})
	}
}

// answerConsent remembers the user's word on a repository's checks.
func (s *Scheduler) answerConsent(id attention.ID, yes bool) error {
	s.mu.Lock()
	questions := s.questions
	s.mu.Unlock()
	i := slices.IndexFunc(questions, func(q question) bool { return q.item().ID == id })
	if i < 0 {
		return agents.Refuse("that question has changed; see ggboss inbox")
	}
	q := questions[i]
	record, err := s.answers().Get(q.repository)
	if err != nil {
		return err
	}
	if yes && record.RunCommands == consent.Yes { // another team may have a project there
		q.commands = union(record.Commands, q.commands)
	}
	defer s.review()
	return s.answers().SetRunCommands(q.repository, q.commands, yes)
}

// excuseStray lets this team's work finish beside the names under [verify] that match no project now.
func (s *Scheduler) excuseStray(worker *agents.Agent) error {
	rules := s.rulesOf(worker.Spec)
	if len(rules.stray) == 0 && rules.fault != "" {
		return agents.Refuse("%s", rules.fault)
	}
	s.mu.Lock()
	s.Excused = union(s.Excused, rules.stray)
	s.mu.Unlock()
	s.remember()
	s.review()
	return nil
}
