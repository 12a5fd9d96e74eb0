package team

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"ggboss/agents"
	"ggboss/vt/keeper"
	"ggboss/vt/pty"
)

const curfewSlot keeper.Key = "curfew"

// Curfew is a deadline that agents are told of when it passes. It stops nothing.
type Curfew struct {
	At     time.Time `json:"at,omitzero"`
	IsTold bool      `json:"told"`
}

// Curfew returns the team's, whose time is zero if there is none.
func (t *Team) Curfew() (curfew Curfew) {
	t.Keeper.Slot(curfewSlot).Recall(&curfew)
	return curfew
}

// SetCurfew replaces it.
func (t *Team) SetCurfew(at time.Time) {
	t.curfewMu.Lock()
	defer t.curfewMu.Unlock()
	t.Keeper.Slot(curfewSlot).Remember(Curfew{At: at})
	pty.Nudge(t.curfewSet)
}

// KeepCurfew tells each agent once.
func (t *Team) KeepCurfew(ctx context.Context) {
	for ctx.Err() == nil {
		var due <-chan time.Time
		if wait := t.callCurfew(); wait > 0 {
			due = time.After(min(wait, time.Minute)) // a timer stands still while the machine sleeps
		}
		select {
		case <-t.curfewSet:
		case <-due:
		case <-ctx.Done():
		}
	}
}

func (t *Team) callCurfew() (wait time.Duration) {
	t.curfewMu.Lock()
	defer t.curfewMu.Unlock()
	curfew := t.Curfew()
	if curfew.At.IsZero() || curfew.IsTold {
		return 0
	}
	if wait = time.Until(curfew.At); wait > 0 {
		return wait
	}
	text := fmt.Sprintf("The team's curfew of %s has passed. Bring your work to a safe stop, say where it stands, and begin nothing new.", curfew.At.Format("15:04"))
	for _, agent := range t.State().Agents {
		if agent.Collar == "" || agent.Run != "" || agent.State.Ended() {
			continue
		}
		id := agents.MessageID(fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendln(nil, curfew.At.UnixNano(), agent.Name))))
		_, err := t.SendOnce(id, agent.Name, agents.Message{From: agents.FromCurfew(), Text: text, Now: agent.Kind == ""})
		t.logged("tell of the curfew", err)
	}
	curfew.IsTold = true
	t.Keeper.Slot(curfewSlot).Remember(curfew)
	return 0
}
