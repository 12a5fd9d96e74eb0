package terminal

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/driver"
	"ggboss/keymap"
	"ggboss/vt"
	"ggboss/vt/proc"
	"ggboss/vt/pty"
)

const (
	// typingPause covers a key that has been pressed and not yet drawn.
	typingPause = 500 * time.Millisecond
	// pasteTime is how long a paste that has been read may take to show.
	pasteTime = 3 * time.Second
	// enterTime is how long an Enter gets before it counts as ignored.
	enterTime   = 600 * time.Millisecond
	maxEnters   = 5
	receiptTime = 15 * time.Second
	// maxPieces bounds a split paste. CLIs redraw for each piece, so past it one paste is used.
	maxPieces = 400
)

// typist is the state of the keyboard, which the user and ggboss share.
type typist struct {
	userAt, interruptAt time.Time
	// finished is open while ggboss types. The user's keys wait in held.
	finished chan struct{}
	held     [][]byte
	// last is the latest message typed, and pastedAt when.
	last     agents.Message
	pastedAt time.Time
	// unseen is set while a paste has not shown. It was discarded, or a slow CLI has yet to draw it.
	unseen    bool
	submitted bool
	confirmed bool
	answered  string
	// entered is set from the user's Enter in the composer until a prompt is heard.
	entered bool
}

// Type passes on the user's keys, after any message that is being typed.
func (p *Pane) Type(input []byte) error {
	if p.collar == nil {
		return p.Write(input)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if t := &p.typist; t.finished != nil {
		t.held = append(t.held, slices.Clone(input))
		return nil
	}
	return p.passOn(input)
}

// passOn writes the user's keys. They count only from here, since a crash drops those that are held.
func (p *Pane) passOn(input []byte) error {
	t := &p.typist
	if t.userAt.Before(t.pastedAt) { // from now on, the draft may be the user's
		defer p.remember()
	}
	if t.userAt = time.Now(); slices.Contains([]string{"\x1b", "\x1b[27u", "\x03", "\x1b[99;5u"}, string(input)) {
		t.interruptAt = t.userAt
	}
	if p.witnesses.composer && (bytes.Contains(input, []byte("\r")) || bytes.Contains(input, []byte("\x1b[13u"))) {
		t.entered = true
	}
	return p.Write(input)
}

// TellFocus sends a focus report, if the program asked for them. A CLI that draws
// its own caret would hide it, and its composer could not be found.
func (p *Pane) TellFocus(focused bool) {
	if focused || p.collar == nil || p.collar.Pane.Composer.Caret != collar.ReverseCell {
		_ = p.Write(keymap.Focus(focused).Encode(p.InputModes())) // an ended program needs none
	}
}

// Hold implements Driver.
func (p *Pane) Hold() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.witnesses.stopped = p.witnesses.stopped || proc.Stopped(p.PID())
	p.witnesses.messageWaits = true
	if p.look(time.Now()) > 0 {
		pty.Nudge(p.news) // the monitor keeps the timer
	}
	return p.lastHold
}

// dismissDialog clears the way for a message, where the collar says how. It tries
// until the dialog has gone, since one that has only just opened ignores keys.
func (p *Pane) dismissDialog(c *clock) {
	w := &p.witnesses
	w.messageWaits = w.messageWaits && !p.safe()
	if !w.messageWaits || w.dialog == nil || w.dialog.Dismiss == "" || !c.passed(w.dismissedAt, answerTime) {
		return
	}
	w.dismissedAt = c.now
	c.passed(w.dismissedAt, answerTime)   // sets the timer for the next try
	_ = p.Write([]byte(w.dialog.Dismiss)) // an ended program's state says so
}

func (p *Pane) hold(c *clock) string {
	switch w := &p.witnesses; {
	case p.collar == nil:
		return "it is a plain program"
	case !p.safe():
		return "no input box is on screen"
	case w.draft != "" && !p.leftover():
		return "your draft"
	case !c.passed(p.typist.userAt, typingPause):
		return "you are typing"
	}
	return ""
}

// safe reports whether an Enter would reach the composer and not a dialog.
func (p *Pane) safe() bool {
	w := &p.witnesses
	return w.ready && w.composer && !w.stopped && w.exit == "" && w.signal().state != agents.Blocked
}

// leftover reports whether the composer holds the last message and nothing of
// the user's: a dialog cut its typing short, or an early interrupt put it back.
func (p *Pane) leftover() bool {
	t := &p.typist
	untouched := t.userAt.Before(t.pastedAt)
	return t.last.ID != "" && (!t.submitted && untouched || (!t.submitted || t.confirmed && untouched) && p.shows(t.last, untouched))
}

// shows reports whether the composer holds just that message. A long one shows
// only its end, or a chip, which is surely ours only if the user has not typed.
func (p *Pane) shows(m agents.Message, untouched bool) bool {
	draft := strings.Join(strings.FieldsFunc(p.witnesses.draft, unicode.IsSpace), "")
	return untouched && p.showsChip() || strings.HasSuffix(draft, m.Closer()) && (untouched || strings.HasPrefix(draft, m.Opener()))
}

func (p *Pane) showsChip() bool {
	chip, whole := p.collar.Pane.Composer.Chip, strings.Join(strings.Fields(p.witnesses.draft), " ")
	return chip.Matches(whole) && chip.FindString(whole) == whole
}

// takeKeyboard makes the user's keys wait, if typing is safe at this moment or has already begun.
// An input box that is only being drawn again is waited for.
func (p *Pane) takeKeyboard(begun bool) (release func(), err error) {
	_ = p.await(context.Background(), redrawTime, func() bool { // err has the reason
		if p.lastHold != "" && !begun || p.typist.finished != nil {
			err = fmt.Errorf("%w: %s", driver.ErrNotSent, cmp.Or(p.lastHold, "something else is being typed"))
			return p.witnesses.composer
		}
		p.typist.finished, err = make(chan struct{}), nil
		return true
	})
	released := false
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if t := &p.typist; !released {
			for _, input := range t.held {
				_ = p.passOn(input) // fails only if the program has ended
			}
			close(t.finished)
			t.finished, t.held, released = nil, nil, true
		}
	}, err
}

// Deliver implements Driver. It pastes, waits until the text is seen in the
// composer with no dialog over it, and only then presses Enter.
func (p *Pane) Deliver(ctx context.Context, d driver.Delivery) error {
	release, err := p.takeKeyboard(false)
	if err != nil {
		return err
	}
	defer release()
	if err := p.paste(ctx, d); err != nil {
		return fmt.Errorf("%w: %w", driver.ErrNotSent, err)
	}
	t := &p.typist
	holds := func() bool { return p.safe() && p.shows(d.Message, true) }
	midTurn, err := p.submit(ctx, holds, func() bool { return t.confirmed })
	if release(); err != nil {
		return err
	}
	return p.awaitReceipt(ctx, d.Message, midTurn, holds)
}

func (p *Pane) awaitReceipt(ctx context.Context, m agents.Message, midTurn bool, holds func() bool) error {
	t := &p.typist
	if !p.collar.Hears(collar.Prompted) {
		return errors.New("its collar has no hook that confirms a prompt")
	}
	// In mid-turn some CLIs fire the hook only when they get to the message.
	taken := func() bool { return t.confirmed || midTurn && p.safe() && !holds() }
	if err := p.await(ctx, receiptTime, taken); err != nil {
		return errors.New("no hook confirmed it; look at the pane, and see that the CLI's hooks are not turned off")
	}
	p.check(func() bool {
		if !t.confirmed {
			p.host.ReportMessage(agents.MessageAccepted, m.ID)
		}
		return true
	})
	return nil
}

func (p *Pane) paste(ctx context.Context, d driver.Delivery) error {
	t, w := &p.typist, &p.witnesses
	var there, doubtful bool
	p.check(func() bool {
		there = t.last.ID == d.Message.ID && p.leftover() && p.shows(d.Message, true) && !t.unseen
		doubtful = t.unseen && w.draft == ""
		return true
	})
	if doubtful { // input is read in order, so once this shows, clearing removes a late paste too
		if err := p.pasteText(ctx, ". ", func() bool { return w.draft != "" }); err != nil {
			return err
		}
	}
	if !there {
		if err := p.clearLeftover(ctx); err != nil {
			return err
		}
	}
	p.update(func() {
		t.last, t.pastedAt, t.submitted, t.confirmed, t.unseen = d.Message, time.Now(), false, false, false
	})
	if there {
		return nil
	}
	// The last space keeps a final \ or @word from taking the Enter.
	err := p.pasteText(ctx, d.Text+" ", func() bool { return p.shows(d.Message, true) })
	p.update(func() { t.unseen = errors.Is(err, errUnseen) })
	if errors.Is(err, errUnseen) {
		go p.repaint() // stray text may hide it from the next try too
	}
	return err
}

var errUnseen = errors.New(agents.TextUnseen)

func (p *Pane) clearLeftover(ctx context.Context) error {
	empty := func() bool { return p.witnesses.composer && p.witnesses.draft == "" }
	if _, already := p.check(empty); already {
		return nil
	}
	// The key that clears a draft would also stop a turn.
	if _, idle := p.check(func() bool { return !p.turn.open }); !idle || p.Write([]byte(p.collar.Pane.Keys.Clear)) != nil ||
		p.await(ctx, pasteTime, empty) != nil {
		return errors.New("an earlier message is still in its input box")
	}
	return nil
}

func (p *Pane) pasteText(ctx context.Context, text string, shown func() bool) error {
	var keys []byte
	for _, piece := range pieces(text, p.collar.Pane.Paste) {
		keys = append(keys, keymap.Paste{Text: piece}.Encode(vt.InputModes{BracketedPaste: true})...)
	}
	if err := p.Write(keys); err != nil {
		return err
	}
	wait := pasteTime + time.Duration(len(text))*50*time.Microsecond
	for {
		err := p.await(ctx, wait, func() bool { return shown() || p.disturbed() })
		// Input that is unread is not lost, and pasting again would double it.
		switch {
		case errors.Is(err, errTimeout) && p.InputPending():
			continue
		case errors.Is(err, errTimeout):
			return errUnseen
		case err != nil:
			return err
		}
		settle := time.Duration(p.collar.Pane.Paste.SettleMS) * time.Millisecond
		if p.await(ctx, settle, p.disturbed) == nil {
			return errors.New("a dialog opened")
		}
		return nil
	}
}

// submit presses Enter while holds says that it is safe. Pressing it again, on
// text that is seen to be still there, cannot double a message. A composer that
// is missing in mid-redraw says nothing either way.
func (p *Pane) submit(ctx context.Context, holds, confirmed func() bool) (midTurn bool, err error) {
	left := func() bool { return confirmed() || p.safe() && !holds() || p.disturbed() }
	keys := []string{"\r", cmp.Or(p.collar.Pane.Keys.Submit, "\r")}
	for presses := range maxEnters {
		pressed := false
		err := p.await(ctx, pasteTime, func() bool {
			if !left() && holds() && (presses == 0 || !p.InputPending()) {
				midTurn, p.typist.submitted = p.turn.open && p.turn.awaited == "", true
				p.remember()
				pressed = p.Write([]byte(keys[presses%len(keys)])) == nil
			}
			return pressed || left()
		})
		if !pressed && presses == 0 {
			return false, fmt.Errorf("%w: its input box changed before Enter", driver.ErrNotSent)
		}
		if err == nil {
			err = p.await(ctx, enterTime<<presses/2+enterTime/2, left)
		}
		if !errors.Is(err, errTimeout) {
			return midTurn, err
		}
	}
	return midTurn, errors.New("the text stays in its input box, though Enter was pressed")
}

// disturbed reports whether something has come between the typist and the composer.
func (p *Pane) disturbed() bool {
	return !slices.Contains([]agents.State{agents.Idle, agents.Working, agents.Limited}, p.reported.State) && !p.safe()
}

// pieces cuts text into pastes that the CLI takes as plain typing.
func pieces(text string, limits collar.Paste) []string {
	if limits.Chars == 0 {
		return []string{text}
	}
	cuts := map[int]bool{}
	if limits.CutInside.Regexp != nil {
		for _, match := range limits.CutInside.FindAllStringIndex(text, -1) {
			cuts[match[1]-1] = true
		}
	}
	var all []string
	start, lines := 0, 1
	for i, r := range text {
		if i-start+len(string(r)) > limits.Chars || cuts[i] || r == '\n' && lines == limits.Lines {
			all, start, lines = append(all, text[start:i]), i, 1
		}
		if r == '\n' {
			lines++
		}
	}
	if len(all) > maxPieces {
		return []string{text}
	}
	return append(all, text[start:])
}

// Interrupt implements Driver. One Esc is sent however often it is asked, since
// two open a rewind dialog.
func (p *Pane) Interrupt() error {
	if p.collar == nil || p.collar.Pane.Keys.Interrupt == "" {
		return agents.Refuse("it has no interrupt key; try ggboss keys NAME C-c")
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.typist.interruptAt) < lateHook && p.turn.open && p.rested() {
		return nil
	}
	p.typist.interruptAt = time.Now()
	p.remember()
	if p.isInserting() {
		go p.interruptAgain()
	}
	return p.Write([]byte(p.collar.Pane.Keys.Interrupt))
}

func (p *Pane) isInserting() bool {
	return p.witnesses.composer && p.collar.Pane.Keys.Inserting.Matches(footer(&p.frame))
}

// doubleKeyTime is how far apart two Esc keys must be, or Gemini CLI takes them to clear the draft.
const doubleKeyTime = 600 * time.Millisecond

// interruptAgain is for a vi mode, where the first key has only left off inserting.
func (p *Pane) interruptAgain() {
	defer p.host.Guard()
	if p.await(context.Background(), answerTime, func() bool { return !p.isInserting() }) != nil {
		return // if the turn goes on, the caller says so
	}
	time.Sleep(doubleKeyTime)
	p.check(func() bool {
		if p.witnesses.signal().state == agents.Working {
			p.typist.interruptAt = time.Now()
			_ = p.Write([]byte(p.collar.Pane.Keys.Interrupt))
		}
		return true
	})
}

// Reclaim makes an unverified message ready to be delivered again, if the composer
// proves that it was never submitted. Any other draft is left alone.
func (p *Pane) Reclaim(ctx context.Context, m agents.Message) error {
	var exact, folded bool
	p.check(func() bool {
		t := &p.typist
		if p.collar == nil || !p.safe() || t.finished != nil || t.last.ID != m.ID {
			return true
		}
		folded = p.showsChip()
		if exact = !folded && p.shows(m, t.userAt.Before(t.pastedAt)); exact || folded {
			t.submitted, t.pastedAt = false, time.Now()
		}
		return true
	})
	switch {
	case exact:
		return nil
	case folded: // a chip could stand for any text
		return p.clearLeftover(ctx)
	}
	return agents.Refuse("its input box does not hold the message, so it may have been submitted")
}
