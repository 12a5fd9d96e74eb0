package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/team"
	"ggboss/agents/worktree"
	"ggboss/config"
)

const firstRetry, lastRetry = 2 * time.Second, 90 * time.Second

// Seat is an agent that a run takes turns with.
type Seat struct {
	Name  agents.Name
	Model collar.Choice
	// Retries is how often a turn is taken again after a passing failure, such as an overloaded API.
	Retries int
	run     *Run

	// turn is held through a turn, since an agent takes one at a time.
	turn  sync.Mutex
	mu    sync.Mutex
	spent agents.Spent
	calls int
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
	name := agents.Name(config.NameFrom(string(r.Name) + "-" + role))
	for n := 2; r.Team.State().Agent(name) != nil; n++ {
		name = agents.Name(fmt.Sprintf("%s-%d", config.NameFrom(string(r.Name)+"-"+role), n))
	}
	hitch := Seats{r.Team, dir, r.agentEnv(model.Collar)}.hitch(name, model, live)
	hitch.Run, hitch.Yolo = r.Name, writes && r.yolo.Load()
	if err := r.Team.Check(hitch); err != nil {
		return nil, err
	}
	return &Seat{Name: name, Model: model, Retries: 2, run: r}, r.Team.Hitch(hitch)
}

// Sender is who a run's messages are from.
func (r *Run) Sender() agents.Sender {
	return agents.Sender{Name: string(r.Name), Origin: agents.FromSystem}
}

// Spent returns what the seat's turns have cost, and how many there were.
func (s *Seat) Spent() (spent agents.Spent, calls int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.spent, s.calls
}

var passing = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(429|50[0-4]|529)\b|overloaded|high demand|rate.?limit|ECONN|ETIMEDOUT|network|stream (disconnected|closed)|printed nothing|by signal`)
})

// Ask takes a turn, and returns the answer. When ctx ends, so has the agent's process.
func (s *Seat) Ask(ctx context.Context, prompt string, job agents.Job) (string, error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	if job.Writes { // so that its row and its diff show where it works
		_ = s.run.Team.Change(s.Name, func(spec *agents.Spec) { spec.Dir = job.Dir })
	}
	for try, pause := 0, firstRetry; ; try, pause = try+1, min(2*pause, lastRetry) {
		reply, err := s.once(ctx, prompt, job)
		if err == nil || try >= s.Retries || ctx.Err() != nil || errors.Is(err, ErrDenied) || !passing().MatchString(err.Error()) {
			return reply, err
		}
		s.run.Note("%s failed, and is tried again in %s: %s", s.Name, pause, agents.Clip(err.Error(), 200))
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// Work is Ask for a turn that writes in a worktree.
func (s *Seat) Work(ctx context.Context, tree *worktree.Tree, prompt string, job agents.Job) (string, error) {
	if err := tree.Ready(ctx); err != nil {
		return "", err
	}
	job.Writes = true
	return s.Ask(ctx, prompt, job)
}

func (s *Seat) once(ctx context.Context, prompt string, job agents.Job) (string, error) {
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	t := s.run.Team
	job.Unattended = !s.run.attended()
	ticket, err := t.Send(s.Name, agents.Message{From: s.run.Sender(), Text: prompt, Job: &job})
	if err != nil {
		return "", err
	}
	progress, _ := ticket.Answer(ctx)
	if progress.Answer == nil {
		if t.Cancel(progress.ID, "the run no longer needs it") != nil {
			t.Abort(s.Name)
			if agent := t.State().Agent(s.Name); agent != nil && agent.Last != nil && agent.Last.Cause().ID == progress.ID {
				_ = s.run.noteDenials(s.Name, agent.Last.Denied) // the turn fails for its own cause
			}
		}
		return "", cmp.Or(context.Cause(ctx), errors.New("its agent was stopped"))
	}
	turn := progress.Answer
	s.mu.Lock()
	s.spent, s.calls = s.spent.Plus(turn.Spent), s.calls+1
	s.mu.Unlock()
	denied := s.run.noteDenials(s.Name, turn.Denied)
	if turn.Outcome != agents.Completed {
		return turn.Reply, errors.New(cmp.Or(turn.Error, "it was interrupted"))
	}
	return turn.Reply, denied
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
