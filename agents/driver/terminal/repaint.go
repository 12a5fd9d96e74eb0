package terminal

import (
	"context"
)

// A program that writes past the CLI's own drawing can leave text in the input box. Codex does it
// to itself when two start at once. The text would hold every message as a draft, so a draft that
// nobody has typed makes the CLI paint its screen afresh. What is still there then is a real draft.

// doubtDraft asks for one repaint each time the empty box fills without a key or a paste.
func (p *Pane) doubtDraft(c *clock) {
	w, t := &p.witnesses, &p.typist
	if !w.composer {
		return
	}
	if w.draft == "" {
		w.emptyAt, w.doubted = c.now, false
		return
	}
	isUsers := !t.userAt.IsZero() && w.emptyAt.Sub(t.userAt) < typingPause
	if w.doubted || isUsers || !p.safe() || t.finished != nil || p.leftover() {
		return
	}
	w.doubted = true
	go p.repaint()
}

// repaint has the CLI draw all of its screen again, as every one does when its width changes.
func (p *Pane) repaint() {
	defer p.host.Guard()
	var before string
	p.check(func() bool {
		before = p.witnesses.draft
		return true
	})
	restore := p.Narrow()
	defer restore()
	_ = p.await(context.Background(), pasteTime, func() bool { return p.witnesses.composer && p.witnesses.draft != before })
}
