package remote

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"ggboss/agents"
	"ggboss/agents/team"
	"ggboss/app/wire"
	"ggboss/config"
)

// Hub is a host's end of the links to its guests.
type Hub struct {
	team *team.Team
	// admitting keeps two links from both launching one agent.
	admitting sync.Mutex

	mu     sync.Mutex
	links  map[agents.Name]*link
	outbox map[agents.Name][]wire.Request
	// unreadable keeps an outbox that could not be read from being replaced.
	unreadable error
}

// NewHub starts with the messages that an earlier server held.
func NewHub(t *team.Team) *Hub {
	h := &Hub{team: t, links: map[agents.Name]*link{}, outbox: map[agents.Name][]wire.Request{}}
	if err := h.readOutbox(); err != nil {
		t.Log.Error("read the messages that wait for a link", "error", err)
	}
	return h
}

// Serve keeps a link until it ends. env is the login's that it came through.
func (h *Hub) Serve(ctx context.Context, conn *wire.Conn, env config.Environment) {
	_ = conn.SetReadDeadline(time.Now().Add(silence))
	first, _, err := receive(conn)
	if err != nil || first.Hello == nil {
		return
	}
	after, refused := h.admit(*first.Hello, env)
	if refused == nil {
		refused = h.carry(ctx, conn, guest{h.team, first.Hello.Spec.Name, env}, first.Hello.Launch, after)
	}
	if refused != nil && ctx.Err() == nil { // a team that is stopping is no answer
		_ = conn.SendJSON(wire.RequestFrame, note{Refusal: refused})
	}
}

// admit finds or launches a guest, and returns the serial that its events follow. 0 stands for its launch.
func (h *Hub) admit(o hello, env config.Environment) (after int64, _ *refusal) {
	h.admitting.Lock()
	defer h.admitting.Unlock()
	name, serial := o.Spec.Name, h.team.Serial()
	switch there := h.team.State().Agent(name); {
	case o.Version < wire.Version:
		return 0, &refusal{agents.Failed, "the ggboss here is older than the one there; update it"}
	case o.Version > wire.Version:
		return 0, &refusal{agents.Failed, "the ggboss there is older than the one here; update it there"}
	case there != nil && (there.Launch == o.Launch || o.After > 0):
		return min(o.After, serial), nil
	case o.After > 0 && (!o.Starts || o.Spec.IsProgram()):
		return 0, gone(name)
	case there != nil && there.Turn != nil:
		return 0, &refusal{agents.Failed, fmt.Sprintf("an earlier %s still works there; wait, or stop it there with ggboss --team %s drop %[1]s", name, h.team.Place.Name)}
	case there != nil:
		_ = h.team.Drop(name) // if it stays, hitching says so
	}
	if o.After == 0 && o.Earlier.ID == "" {
		h.forgetOutbox(name)
	}
	o.Spec.Host, o.Spec.Guest, o.Spec.Kind, o.Spec.Role, o.Spec.Dir = "", true, "", "", env.Folder(env.Get("HOME"), o.Spec.Dir)
	if err := h.team.Hitch(team.Hitch{Spec: o.Spec, Env: env, Launch: o.Launch, Earlier: o.Earlier, Brief: func() string { return o.Brief }}); err != nil {
		return 0, &refusal{agents.Failed, err.Error()}
	}
	return serial, nil
}

func gone(name agents.Name) *refusal {
	return &refusal{agents.Exited, fmt.Sprintf("it no longer runs there; start it again with ggboss resume %s", name)}
}

func (h *Hub) carry(ctx context.Context, conn *wire.Conn, g guest, launch agents.LaunchID, after int64) *refusal {
	l, dropped := newLink(ctx, h.team, conn), errors.New("dropped")
	defer l.end(nil)
	begun, live := after > 0, false
	stop, err := h.team.Follow(g.name, after, func(e agents.Event) {
		switch begun = begun || e.Launch == launch; {
		case live && e.Type == agents.AgentDropped:
			l.end(dropped)
		case live || begun:
			l.send(note{Event: &e})
		}
	}, func(agent *agents.Agent, serial int64) {
		live = true
		l.send(note{Reached: &reached{*agent, serial}})
	})
	if stop != nil {
		defer stop()
	}
	if err != nil {
		return &refusal{agents.Failed, err.Error()}
	}
	defer h.join(g.name, l)()
	h.team.Go("a guest's screen", func(context.Context) { sendScreen(l, g.pane) })
	err = l.run(g.hear, func([]byte) {}, func(ctx context.Context, c call) (result, error) {
		if c.Verb == drop {
			return result{}, h.team.Drop(g.name)
		}
		return g.answer(ctx, c)
	})
	if _ = conn.SetWriteDeadline(time.Now().Add(pulse)); errors.Is(err, dropped) { // or a dead link's writers would wait for ever
		return gone(g.name)
	}
	return nil
}

// join makes a link the guest's. The last one may not yet know that it is dead.
func (h *Hub) join(name agents.Name, l *link) (leave func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if old := h.links[name]; old != nil {
		old.end(nil)
	}
	h.links[name] = l
	h.team.Go("a guest's outbox", func(context.Context) { h.flush(name, l) })
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.links[name] == l {
			delete(h.links, name)
		}
	}
}
