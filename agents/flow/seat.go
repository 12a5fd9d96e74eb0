package flow

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/team"
	"ggboss/config"
)

// Seat is an agent that a run takes turns with.
type Seat struct {
	Name  agents.Name
	Model collar.Choice
	// Retries is how often a turn is taken again after a passing failure, such as an overloaded API.
	Retries int

	run  *Run
	role string
	// turn is held through a turn, since an agent takes one at a time.
	turn sync.Mutex
}

// Seats says how a run's agents are launched.
type Seats struct {
	Team *team.Team
	Dir  string
	Env  config.Environment
}

func (s Seats) hitch(name agents.Name, model collar.Choice, live bool) team.Hitch {
	return team.Hitch{Env: s.Env, Spec: agents.Spec{Name: name, Collar: model.Collar, Model: model.Model, Effort: model.Effort, Dir: s.Dir, Headless: !live}}
}

// Choose reads a model, and says why it could not be launched.
func (s Seats) Choose(text string, live bool) (collar.Choice, error) {
	choice, err := s.Team.Collars.Choose(text)
	if err == nil && choice.Collar == "" {
		err = agents.Refuse("%q does not say which CLI runs it; write TOOL:MODEL", text)
	}
	if err == nil {
		err = s.Check(choice, live)
	}
	return choice, err
}

// Check says why a model could not be launched.
func (s Seats) Check(model collar.Choice, live bool) error {
	c, err := s.Team.Collars.Get(model.Collar)
	if err != nil {
		return err
	}
	if live && (c.Pane == nil || !c.Pane.Composer.Known()) {
		return agents.Refuse("ggboss cannot type into the pane of %s; give this role to another CLI", model.Collar)
	}
	s.Env = s.withNeeds(c)
	return s.Team.Check(s.hitch(agents.Name(agents.NewID()), model, live))
}

// Seat adds a headless agent to the run. One that writes skips its prompts if the user has consented to that.
func (r *Run) Seat(role string, model collar.Choice, writes bool) (*Seat, error) {
	return r.seat(role, model, writes, r.Dir, false)
}

// LiveSeat adds an agent in a live pane.
func (r *Run) LiveSeat(role string, model collar.Choice, writes bool, dir string) (*Seat, error) {
	return r.seat(role, model, writes, dir, true)
}

func (r *Run) seat(role string, model collar.Choice, writes bool, dir string, live bool) (*Seat, error) {
	seat := &Seat{Model: model, Retries: 2, run: r, role: role}
	var isThere bool
	if seat.Name, isThere = r.nameSeat(role); isThere {
		return seat, nil
	}
	hitch := Seats{r.Team, dir, r.agentEnv(model.Collar)}.hitch(seat.Name, model, live)
	hitch.Run, hitch.Yolo = r.Name, writes && r.yolo.Load()
	if err := r.Team.Check(hitch); err != nil {
		return nil, err
	}
	return seat, r.persist(r.ctx, func() error { return r.Team.Hitch(hitch) })
}

// nameSeat returns a free name for a role, or else that of the agent which an earlier server had in it.
func (r *Run) nameSeat(role string) (name agents.Name, isThere bool) {
	state, stem := r.Team.State(), config.NameFrom(string(r.Name)+"-"+role)
	r.mu.Lock()
	defer r.mu.Unlock()
	isTaken := func(name agents.Name) bool {
		agent := state.Agent(name)
		return slices.Contains(r.seats, name) || agent != nil && agent.Run != r.Name
	}
	name = agents.Name(stem)
	for n := 2; isTaken(name); n++ {
		name = agents.Name(fmt.Sprintf("%s-%d", stem, n))
	}
	r.seats = append(r.seats, name)
	return name, state.Agent(name) != nil
}

// reviveSeat brings a live seat back, in its conversation.
func (r *Run) reviveSeat(was *agents.Agent, yolo bool) error {
	hitch := team.Hitch{Spec: was.Spec, Number: was.Number, Env: r.agentEnv(was.Collar)}
	hitch.SetYolo(was.Yolo && yolo)
	if was.Prompted {
		hitch.Earlier = was.Conversation
	}
	_, err := r.Team.Revive(hitch, was)
	return err
}

// restSeats leaves no headless turn running and no agent stopped, however the run has ended.
func (r *Run) restSeats() {
	for _, seat := range r.Team.State().Agents {
		if seat.Run == r.Name && seat.Headless {
			r.Team.Abort(seat.Name)
		}
	}
	r.Warn(r.Resume(context.WithoutCancel(r.ctx)))
}

// Sender is who a run's messages are from.
func (r *Run) Sender() agents.Sender {
	return agents.Sender{Name: string(r.Name), Origin: agents.FromSystem}
}

// Excerpt cuts the middle out of a text that is longer than so many bytes, and says so.
func Excerpt(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[%d bytes are left out here]\n%s", text[:most*2/3], len(text)-most, text[len(text)-most/3:]), "")
}

// Bullets is a Markdown list under a heading, or "" with no items.
func Bullets(heading string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return "\n\n**" + heading + "**\n- " + strings.Join(items, "\n- ")
}
