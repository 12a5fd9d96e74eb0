package vt

import "time"

const (
	modeInsert  = 4
	modeNewline = 20

	modeCursorKeys     = 1
	modeOrigin         = 6
	modeAutoWrap       = 7
	modeCursorVisible  = 25
	modeFocus          = 1004
	modeMouseSGR       = 1006
	modeSaveCursor     = 1048
	modeAlternate      = 1049
	modeBracketedPaste = 2004
	modeSynchronized   = 2026
)

// MouseMode is which mouse events a program wants, named by its private mode.
type MouseMode int

// The mouse modes.
const (
	MouseOff     MouseMode = 0
	MousePresses MouseMode = 9
	MouseButtons MouseMode = 1000
	MouseDrags   MouseMode = 1002
	MouseMotion  MouseMode = 1003
)

// CursorShape is the parameter of DECSCUSR. Zero is the terminal's own shape.
type CursorShape uint8

const maxCursorShape = 6

// InputModes is how a program has asked for its input to be encoded.
type InputModes struct {
	CursorKeys     bool // arrows as SS3
	BracketedPaste bool
	Focus          bool
	Mouse          MouseMode
	MouseSGR       bool
	KittyFlags     int
	OtherKeys      int // the modifyOtherKeys level
	Alternate      bool
}

// modes are those that vt10x lacks or gets wrong.
type modes struct {
	insert, newline, origin bool
	bracketedPaste          bool
	synchronized            bool
	otherKeys               int
	kitty                   [2]kittyStack // main screen, alternate screen
}

// InputModes returns what the program asks of its input now.
func (t *Terminal) InputModes() InputModes {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.inputModes()
}

func (t *Terminal) inputModes() InputModes {
	m := InputModes{
		BracketedPaste: t.modes.bracketedPaste,
		KittyFlags:     t.modes.kitty[t.screenIndex()].flags,
		OtherKeys:      t.modes.otherKeys,
		Alternate:      t.grid.alternate(),
	}
	m.CursorKeys, _ = t.grid.mode(modeCursorKeys)
	m.Focus, _ = t.grid.mode(modeFocus)
	m.MouseSGR, _ = t.grid.mode(modeMouseSGR)
	for _, mouse := range [...]MouseMode{MousePresses, MouseButtons, MouseDrags, MouseMotion} {
		if on, _ := t.grid.mode(int(mouse)); on {
			m.Mouse = mouse
		}
	}
	return m
}

func (t *Terminal) setMode(mode int, on bool) {
	switch mode {
	case modeInsert:
		t.modes.insert = on
	case modeNewline:
		t.modes.newline = on
	}
}

func (t *Terminal) setPrivateMode(mode int, on bool) {
	switch mode {
	case modeOrigin:
		t.modes.origin = on
		t.moveTo(0, 0)
	case 47, 1047:
		t.useAlternate(on)
	case modeSaveCursor:
		if on {
			t.saveCursor()
		} else {
			t.restoreCursor()
		}
	case modeAlternate:
		if on && !t.grid.alternate() {
			t.saveCursor()
		}
		if t.useAlternate(on); !on {
			t.restorePlaceAndPen()
		}
	case modeBracketedPaste:
		t.modes.bracketedPaste = on
	case modeSynchronized:
		t.modes.synchronized = on
		if on && t.syncSince.IsZero() {
			t.syncSince = time.Now()
		}
	default:
		if was, kept := t.grid.mode(mode); kept && was != on {
			t.grid.setMode(mode, on)
		}
	}
}

// useAlternate swaps screens only on a real change: vt10x toggles regardless.
func (t *Terminal) useAlternate(on bool) {
	if on != t.grid.alternate() {
		t.spendScreen()
		t.grid.eraseWith(0)
		t.grid.setMode(47, on)
		t.modes.kitty[1] = kittyStack{}
	}
}

// privateMode reports a private mode, and whether it is implemented.
func (t *Terminal) privateMode(mode int) (on, known bool) {
	switch mode {
	case modeOrigin:
		return t.modes.origin, true
	case 47, 1047, modeAlternate:
		return t.grid.alternate(), true
	case modeBracketedPaste:
		return t.modes.bracketedPaste, true
	case modeSynchronized:
		return t.modes.synchronized, true
	}
	return t.grid.mode(mode)
}

const (
	kittyFlagMask = 0b11111
	maxKittyDepth = 16
)

// kittyStack is one screen's flags for the kitty keyboard protocol.
type kittyStack struct {
	flags  int
	pushed []int
}

func (k *kittyStack) apply(seq *sequence) {
	flags := seq.param(0) & kittyFlagMask
	switch {
	case seq.prefix == '>':
		k.pushed = append(k.pushed[max(len(k.pushed)+1-maxKittyDepth, 0):], k.flags)
		k.flags = flags
	case seq.prefix == '<':
		keep := len(k.pushed) - seq.times(0, maxParam)
		if k.flags = 0; keep >= 0 {
			k.flags = k.pushed[keep]
		}
		k.pushed = k.pushed[:max(keep, 0)]
	case seq.param(1) == 2:
		k.flags |= flags
	case seq.param(1) == 3:
		k.flags &^= flags
	default:
		k.flags = flags
	}
}
