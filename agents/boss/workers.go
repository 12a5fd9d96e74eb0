package boss

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/feed"
	"ggboss/agents/journal"
	"ggboss/agents/team"
	"ggboss/config"
)

// keptTurns is how many of a worker's turns are retold to a CLI that takes over from another.
const keptTurns = 6

// AddProjects starts a worker in each project that has none. One that cannot
// start shows why in its row, and the others work on. yolo is the user's word for these projects alone.
func (b *Boss) AddProjects(projects []config.Project, yolo bool) error {
	var errs []error
	for _, project := range projects {
		if b.workerIn(project) != nil {
			continue
		}
		state, options, name := b.team.State(), b.settings(), nameOf(project)
		model := options.Models.Worker
		hitch := team.Hitch{Spec: agents.Spec{
			Name: name, Kind: agents.WorkerKind, Collar: model.Collar, Model: model.Model, Effort: model.Effort, Yolo: yolo,
		}}
		hitch.Host, hitch.Dir = config.SplitHost(project.Dir)
		for n := 2; state.Agent(hitch.Name) != nil; n++ {
			hitch.Name = agents.Name(fmt.Sprintf("%s-%d", name, n))
			hitch.Fault = fmt.Errorf("the name %s is taken; use --project NAME=%s, or run ggboss resume %s", name, project.Dir, hitch.Name)
		}
		if model.Collar == "" {
			hitch.Args = options.Env.ShellOn(hitch.Host)
		}
		errs = append(errs, b.hitch(hitch))
	}
	return errors.Join(errs...)
}

func nameOf(project config.Project) agents.Name {
	return agents.Name(config.NameFrom(cmp.Or(project.Name, project.Dir)))
}

func (b *Boss) workerIn(project config.Project) *agents.Agent {
	for _, w := range b.team.State().Workers() {
		if w.Place() == project.Dir && strings.HasPrefix(string(w.Name), string(nameOf(project))) {
			return w
		}
	}
	return nil
}

func (b *Boss) hitch(h team.Hitch) error {
	h.Env = b.settings().Env
	b.Dress(&h)
	defer b.firstSnapshot(h.Spec)
	return b.team.Hitch(h)
}

func (b *Boss) firstSnapshot(spec agents.Spec) {
	if spec.Kind == agents.WorkerKind {
		b.team.Go("a first snapshot", func(context.Context) { b.prepare(spec, agents.Message{}) })
	}
}

// Dress gives the hitch of the boss, or of a worker, the functions that make it one.
func (b *Boss) Dress(h *team.Hitch) {
	switch name := h.Name; h.Kind {
	case agents.BossKind:
		h.Brief, h.Stream, h.Feed, h.Compose, h.Compact, h.CompactAt = b.brief, b.stream, b.Chat, b.compose, b.compact, compactAt
	case agents.WorkerKind:
		h.Brief = func() string { return team.Brief(name) + "\n" + workerBrief + b.handover(name) }
		h.Compose = func(message agents.Message, state agents.Team) string {
			if worker := state.Agent(name); worker.Turn == nil {
				b.prepare(worker.Spec, message)
			}
			return message.Text
		}
		h.Withhold = func(message agents.Message) string { return b.withhold(name, message) }
	case agents.RunKind:
	}
}

// handover retells a worker's last turns, once its CLI has been changed for another.
func (b *Boss) handover(name agents.Name) string {
	const each = 3000
	worker := b.team.State().Agent(name)
	b.mu.Lock()
	defer b.mu.Unlock()
	r, text := b.of(name), ""
	if worker == nil || worker.Collar == r.collar {
		return ""
	}
	for _, turn := range r.recent {
		text += fmt.Sprintf("\nAsked: %s\nAnswered: %s\n", agents.Clip(cmp.Or(strings.TrimSuffix(turn.Cause().Text, reminder), "(typed by the user)"), each),
			agents.Clip(cmp.Or(turn.Reply, turn.Error, "(interrupted)"), each))
	}
	if text == "" {
		return ""
	}
	return "\n# Earlier work in this folder\n\nYou take over from another model. This is done; do not do it again.\n" + text
}

// linkFollower returns what to call when the links have been saved. It starts the
// workers of new links, and stops those of removed ones once they are at rest.
func (b *Boss) linkFollower() func() {
	options := b.settings()
	known, _ := Linked(options.Store, options.Env) // a broken file was reported by whoever needed it
	return func() {
		now, err := Linked(options.Store, options.Env)
		if err != nil {
			b.Chat.Add(feed.Entry{Kind: feed.ProblemEntry, Text: err.Error() + "; the workers stay as they are"})
			return
		}
		for _, project := range known {
			if worker := b.workerIn(project); worker != nil && !slices.Contains(now, project) {
				b.team.Go("an unlinked worker", func(ctx context.Context) { b.retire(ctx, worker.Name, project) })
			}
		}
		added := slices.DeleteFunc(slices.Clone(now), func(p config.Project) bool { return slices.Contains(known, p) })
		defer b.review()
		if known = now; len(added) > 0 {
			b.problem(b.AddProjects(added, false))
		}
	}
}

// Linked returns the linked projects, with absolute folders.
func Linked(home config.Home, env config.Environment) ([]config.Project, error) {
	projects, err := home.Links()
	for i := range projects {
		projects[i].Dir = env.Locate(string(home), projects[i].Dir)
	}
	return projects, err
}

func (b *Boss) retire(ctx context.Context, name agents.Name, project config.Project) {
	_, err := b.team.AwaitAgent(ctx, name, func(a *agents.Agent) bool { return !a.Busy() && !b.judging(name) })
	options := b.settings()
	if now, _ := Linked(options.Store, options.Env); err != nil || slices.Contains(now, project) {
		return
	}
	if pane := b.team.Pane(name); pane != nil {
		if draft, _ := pane.Draft(); draft != "" {
			b.Chat.Add(feed.Entry{Kind: feed.NoticeEntry, Text: fmt.Sprintf("%s is no longer linked. It holds a draft of yours, so drop it yourself.", name)})
			return
		}
	}
	b.Chat.Add(feed.Entry{Kind: feed.NoticeEntry, Text: fmt.Sprintf("%s is no longer linked, so its worker has stopped.", name)})
	b.problem(b.team.Drop(name))
}

func (b *Boss) problem(err error) {
	if err != nil && b.team.Context().Err() == nil {
		b.Chat.Add(feed.Entry{Kind: feed.ProblemEntry, Text: err.Error()})
	}
}

// restore brings back a session's agents, each with its own conversation.
func (b *Boss) restore(earlier *Session) error {
	if earlier == nil {
		return nil
	}
	previous, err := journal.Previous(b.team.Place.Log())
	b.problem(err)
	var errs []error
	for _, saved := range earlier.Team.Agents {
		h := team.Hitch{Spec: saved.Spec, Number: saved.Number, Earlier: saved.Conversation, Env: b.settings().Env}
		b.Dress(&h)
		remarks, err := b.team.Revive(h, previous.Agent(saved.Name))
		for _, remark := range remarks {
			b.Chat.Add(feed.Entry{Kind: feed.NoticeEntry, Text: remark})
		}
		b.firstSnapshot(h.Spec)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
