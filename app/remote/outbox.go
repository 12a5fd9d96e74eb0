package remote

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"ggboss/agents"
	"ggboss/agents/team"
	"ggboss/app/wire"
	"ggboss/config"
	"ggboss/vt/keeper"
)

// format1Slot is where the first format of the keeper's notes has the outbox.
const format1Slot keeper.Key = "outbox"

// ErrHeld says that a guest's message waits for its link.
var ErrHeld = errors.New("the link to the team is down; it goes out when that is back")

// Forward gives a guest's command to its own team. One that holds waits in order while
// there is no link, and may be given twice, since its id makes that harmless.
func (h *Hub) Forward(ctx context.Context, caller agents.Name, request wire.Request, holds bool) (wire.Reply, error) {
	for tried := (*link)(nil); ; {
		l, err := h.route(caller, request, holds, tried)
		if err != nil {
			return wire.Reply{}, err
		}
		r, err := l.ask(ctx, call{Verb: command, Request: request})
		if !errors.Is(err, errDown) {
			return r.Reply, err
		} else if tried = l; !holds {
			return r.Reply, agents.Doubt("the link to the team went down before it answered")
		}
	}
}

// route returns the link to use, or else holds the request.
func (h *Hub) route(caller agents.Name, request wire.Request, holds bool, tried *link) (*link, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch l, held := h.links[caller], h.outbox[caller]; {
	case l != nil && l != tried && (len(held) == 0 || !holds):
		return l, nil
	case !holds:
		return nil, agents.Refuse("the link to the team is down; try again later")
	case len(held) >= team.MaxInbox:
		return nil, agents.Refuse("%d messages already wait for the link to the team; try again later", len(held))
	}
	before := h.outbox[caller]
	h.outbox[caller] = append(before, request)
	if err := h.saveOutbox(); err != nil {
		h.outbox[caller] = before
		return nil, fmt.Errorf("the link to the team is down, and the message cannot be kept: %w", err)
	}
	return nil, ErrHeld
}

// outboxPath is outside the team's folder, which goes when its last guest has.
func (h *Hub) outboxPath() string { return h.team.Place.Home.Path("outbox", h.team.Place.Name+".json") }

func (h *Hub) readOutbox() error {
	file, err := config.ReadOptional(h.outboxPath())
	if err == nil {
		err = file.DecodeJSON(&h.outbox)
	}
	if err != nil {
		h.unreadable = fmt.Errorf("%w; move the file away and run ggboss restart", err)
		return err
	}
	old := h.team.Keeper.Slot(format1Slot)
	if !old.Recall(&h.outbox) {
		return nil
	}
	if err := h.saveOutbox(); err != nil {
		return err
	}
	old.Drop()
	return nil
}

func (h *Hub) saveOutbox() error {
	if h.unreadable != nil {
		return h.unreadable
	}
	return config.WriteJSON(h.outboxPath(), h.outbox)
}

func (h *Hub) flush(name agents.Name, l *link) {
	for request, held := h.next(name, ""); held; request, held = h.next(name, request.ID) {
		r, err := l.ask(l.ctx, call{Verb: command, Request: request})
		if err != nil {
			return
		}
		if r.Reply.Exit != 0 && r.Reply.Exit != wire.ExitUnknown { // its sender was told that it was queued
			text := fmt.Sprintf("Your message %s, held while the link was down, was not sent. %s", request.ID, strings.TrimSpace(r.Reply.Stderr))
			_, _ = h.team.Send(name, agents.Message{From: agents.Sender{Name: "link", Origin: agents.FromSystem}, Text: text}) // an ended agent cannot be told
		}
	}
}

// next takes a request that has been given off the outbox, and returns the first that is left.
func (h *Hub) next(name agents.Name, given string) (_ wire.Request, held bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if waiting := h.outbox[name]; len(waiting) > 0 && waiting[0].ID == given {
		h.outbox[name] = waiting[1:]
		_ = h.saveOutbox() // at worst it is given twice
	}
	if len(h.outbox[name]) == 0 {
		delete(h.outbox, name)
		return wire.Request{}, false
	}
	return h.outbox[name][0], true
}

// forgetOutbox is for a new agent, which must not speak for a dropped one that had its name.
func (h *Hub) forgetOutbox(name agents.Name) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.outbox[name]) > 0 {
		delete(h.outbox, name)
		_ = h.saveOutbox() // the next write tries again
	}
}
