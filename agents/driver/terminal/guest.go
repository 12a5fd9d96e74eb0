package terminal

import (
	"cmp"
	"sync"

	"ggboss/vt/pty"
)

// Guest is a CLI that the user has typed in a shell. The shell's pane hands its terminal to one with
// the CLI's collar, and that hands it on to a plain one again.
type Guest struct {
	PID int
	// Left is called once the CLI has ended. It must not wait for the pane.
	Left func()

	leaving sync.Once
}

// HandOver returns a pane that reads the same terminal as a spec says. This one does nothing from then on.
func (p *Pane) HandOver(spec PaneSpec) *Pane {
	next := newPane(spec)
	next.mu.Lock()
	defer next.mu.Unlock()
	next.Process = p.Process
	p.mu.Lock()
	p.successor, p.closed = next, true
	p.witnesses.exit = cmp.Or(p.witnesses.exit, "it was handed over") // so nothing that is under way presses another key
	p.mu.Unlock()
	pty.Nudge(p.news)
	next.begin(p.PID())
	return next
}

func (p *Pane) successorNow() *Pane {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.successor
}

func (p *Pane) giveBack() { p.guest.leaving.Do(p.guest.Left) }
