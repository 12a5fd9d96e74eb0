package scheduler

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/team"
	"ggboss/config"
)

//go:embed worker.md
var workerBrief string

//go:embed summary.md
var summaryBrief string

// AddProjects starts a worker in each project that has none. One that cannot
// start shows why in its row, and the others work on. yolo is the user's word for these projects alone.
func (s *Scheduler) AddProjects(projects []config.Project, yolo bool) error {
	var errs []error
	for _, project := range projects {
		if s.WorkerIn(project) == nil {
			errs = append(errs, s.addWorker(project, yolo))
		}
	}
	return errors.Join(errs...)
}

func (s *Scheduler) addWorker(project config.Project, yolo bool) error {
	state, options, name := s.team.State(), s.settings(), nameOf(project)
	model := options.Model
	hitch := team.Hitch{Env: options.Env, Spec: agents.Spec{
		Name: name, Kind: agents.WorkerKind, Collar: model.Collar, Model: model.Model, Effort: model.Effort, Yolo: yolo,
	}}
	hitch.Host, hitch.Dir = config.SplitHost(project.Dir)
	for n := 2; state.Agent(hitch.Name) != nil; n++ {
		hitch.Name = agents.Name(fmt.Sprintf("%s-%d", name, n))
	}
	if _, free := s.Worker(name); free == nil {
		hitch.Fault = fmt.Errorf("the name %s is taken; use --project NAME=%s, or run ggboss resume %s", name, project.Dir, hitch.Name)
	} else if hitch.Name != name { // some other agent has it, which is nothing to the project
		hitch.Project = name
	}
	if model.Collar == "" {
		hitch.Args = options.Env.ShellOn(hitch.Host)
	}
	s.Equip(&hitch)
	s.takeOverWorks(hitch.Spec)
	defer s.lookLater(hitch.Spec)
	return s.team.Hitch(hitch)
}

// Revive is the team's, for any agent that may be a worker.
func (s *Scheduler) Revive(h team.Hitch, was *agents.Agent) (remarks []string, err error) {
	s.Equip(&h)
	momentum := s.takeOverWorks(h.Spec)
	defer s.lookLater(h.Spec)
	if remarks, err = s.team.Revive(h, was); err != nil {
		return remarks, err
	}
	defer s.regain(h.Spec, momentum)
	return remarks, s.judgeFinished(was)
}

func nameOf(project config.Project) agents.Name {
	return agents.Name(config.NameFrom(cmp.Or(project.Name, project.Dir)))
}

// WorkerIn returns a project's worker, or nil.
func (s *Scheduler) WorkerIn(project config.Project) *agents.Agent {
	for _, w := range s.team.State().Workers() {
		if w.Place() == project.Dir && strings.HasPrefix(string(w.Name), string(nameOf(project))) {
			return w
		}
	}
	return nil
}

func (s *Scheduler) lookLater(spec agents.Spec) {
	if spec.IsProjectWorker() {
		s.team.Go("a first snapshot", func(context.Context) { s.prepare(spec, agents.Message{}) })
	}
}

// Equip gives the hitch of a worker, or of an agent in a lane, the functions that make it one. Any other is left as it is.
func (s *Scheduler) Equip(h *team.Hitch) {
	if !h.IsJudged() {
		return
	}
	name := h.Name
	h.Withhold = func(message agents.Message) string { return s.withhold(name, message) }
	if h.Lane != "" {
		if h.Addendum = "\n" + laneBrief + "\n" + summaryBrief; h.Kind == agents.WorkerKind {
			h.Addendum = "\n" + workerBrief + h.Addendum
			h.Compose = func(message agents.Message, state agents.Team) string {
				if agent := state.Agent(name); agent.Turn == nil {
					s.guardLane(agent.Spec)
				}
				return message.Text
			}
		}
		return
	}
	h.Brief = func() string { return team.Brief(name) + "\n" + workerBrief + "\n" + summaryBrief }
	h.Compose = func(message agents.Message, state agents.Team) string {
		if worker := state.Agent(name); worker.Turn == nil {
			s.prepare(worker.Spec, message)
		}
		return message.Text
	}
}

// Model is what new workers run on.
func (s *Scheduler) Model() collar.Choice { return s.settings().Model }

// SetModel changes that. Those that run stay as they are.
func (s *Scheduler) SetModel(model collar.Choice) {
	s.mu.Lock()
	s.Options.Model = model
	s.mu.Unlock()
	s.remember()
}
