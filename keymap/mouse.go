package keymap

import (
	"fmt"

	"ggboss/vt"
)

// Button is a mouse button, numbered as in a report.
type Button int

// The buttons.
const (
	LeftButton Button = 0
	NoButton   Button = 3
	WheelUp    Button = 64
	WheelDown  Button = 65
)

// MouseAction is what a button did.
type MouseAction uint8

// The actions. A drag is a Move with a button.
const (
	Press MouseAction = iota
	Release
	Move
)

const (
	mouseModShift = 2
	mouseModBits  = 0b11100
	mouseMoveBit  = 32
)

// Mouse is a mouse event, at a cell counted from 0.
type Mouse struct {
	X, Y   int
	Button Button
	Action MouseAction
	Mods   Mods
}

func newMouse(code, col, row int, released bool) Mouse {
	m := Mouse{X: col - 1, Y: row - 1, Button: Button(code &^ (mouseModBits | mouseMoveBit)), Mods: Mods(code & mouseModBits >> mouseModShift)}
	if released {
		m.Action = Release
	} else if code&mouseMoveBit != 0 {
		m.Action = Move
	}
	return m
}

// Encode returns the report that a program in these modes expects, if any.
func (m Mouse) Encode(modes vt.InputModes) []byte {
	needs := vt.MousePresses
	switch {
	case m.Action == Move && m.Button == NoButton:
		needs = vt.MouseMotion
	case m.Action == Move:
		needs = vt.MouseDrags
	case m.Action == Release:
		needs = vt.MouseButtons
	}
	if modes.Mouse < needs {
		return nil
	}
	code, final := int(m.Button)|int(m.Mods)<<mouseModShift, 'M'
	switch {
	case m.Action == Move:
		code |= mouseMoveBit
	case m.Action == Release && modes.MouseSGR:
		final = 'm'
	case m.Action == Release:
		code |= int(NoButton)
	}
	const offset, lastCell = 32, 222
	if modes.MouseSGR {
		return fmt.Appendf(nil, "\x1b[<%d;%d;%d%c", code, m.X+1, m.Y+1, final)
	} else if m.X > lastCell || m.Y > lastCell {
		return nil
	}
	return []byte{0x1b, '[', 'M', byte(offset + code), byte(offset + m.X + 1), byte(offset + m.Y + 1)}
}
