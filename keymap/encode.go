package keymap

import (
	"fmt"
	"strings"
	"unicode"

	"ggboss/vt"
)

// Flags of the kitty keyboard protocol.
const (
	kittyDisambiguate = 1
	kittyAllKeys      = 8
	kittyText         = 16
)

// Encode returns the bytes that a program in these modes expects for the key.
// The outer terminal's own bytes will not do: it may speak another protocol.
func (k Key) Encode(modes vt.InputModes) []byte {
	kitty := modes.KittyFlags&(kittyDisambiguate|kittyAllKeys) != 0
	switch {
	case k.Code >= Up:
		return k.encodeFunction(modes.CursorKeys, kitty)
	case modes.KittyFlags&kittyAllKeys != 0:
		return k.encodeKitty(modes.KittyFlags)
	case k.IsText():
		return []byte(string(k.Code))
	case kitty && (k.Mods != 0 || k.Code == Escape):
		return k.encodeKitty(modes.KittyFlags)
	}
	legacy, exact := k.encodeLegacy()
	if k.Mods != 0 && k != (Key{Tab, Shift}) && (modes.OtherKeys == 2 || modes.OtherKeys == 1 && !exact) {
		return fmt.Appendf(nil, "\x1b[27;%d;%d~", k.Mods+1, k.shifted())
	}
	return legacy
}

func (k Key) shifted() rune {
	if k.Mods&Shift != 0 {
		return unicode.ToUpper(k.Code)
	}
	return k.Code
}

func (k Key) encodeKitty(flags int) []byte {
	code, mods := k.Code, k.Mods
	if unicode.IsUpper(code) {
		code, mods = unicode.ToLower(code), mods|Shift
	}
	switch {
	case flags&kittyText != 0 && k.IsText():
		return fmt.Appendf(nil, "\x1b[%d;%d;%du", code, mods+1, k.Code)
	case mods == 0:
		return fmt.Appendf(nil, "\x1b[%du", code)
	}
	return fmt.Appendf(nil, "\x1b[%d;%du", code, mods+1)
}

// encodeLegacy also reports whether the bytes keep every modifier.
func (k Key) encodeLegacy() (out []byte, exact bool) {
	if k.Mods&Alt != 0 {
		out = append(out, byte(Escape))
	}
	switch upper := unicode.ToUpper(k.Code); {
	case k.Code == Tab && k.Mods&Shift != 0:
		return append(out, "\x1b[Z"...), k.Mods&Ctrl == 0
	case k.Mods&Ctrl == 0:
		return append(out, string(k.shifted())...), k.Mods&Super == 0 && (k.Mods&Shift == 0 || upper != k.Code)
	case k.Code == Backspace:
		return append(out, '\b'), true
	case upper >= '@' && upper <= '_':
		return append(out, byte(upper)&0x1f), k.Mods&Shift == 0
	}
	// xterm's control codes for the keys that have none of their own.
	if i := strings.IndexRune(" 2345678/-?~", k.Code); i >= 0 {
		return append(out, "\x00\x00\x1b\x1c\x1d\x1e\x1f\x7f\x1f\x1f\x7f\x1e"[i]), true
	}
	return append(out, string(k.Code)...), false
}

func (k Key) encodeFunction(cursorKeys, kitty bool) []byte {
	letter := strings.IndexFunc(letterFinals, func(final rune) bool { return letterKey(byte(final)) == k.Code })
	if kitty && k.Code == F1+2 {
		letter = -1 // CSI R would be a cursor report
	}
	switch {
	case letter < 0 && k.Mods == 0:
		return fmt.Appendf(nil, "\x1b[%d~", tildeNumbers[k.Code-Home])
	case letter < 0:
		return fmt.Appendf(nil, "\x1b[%d;%d~", tildeNumbers[k.Code-Home], k.Mods+1)
	case k.Mods != 0:
		return fmt.Appendf(nil, "\x1b[1;%d%c", k.Mods+1, letterFinals[letter])
	case !kitty && (cursorKeys || k.Code >= F1):
		return []byte{byte(Escape), 'O', letterFinals[letter]}
	}
	return []byte{byte(Escape), '[', letterFinals[letter]}
}

// Encode returns the paste as one paste, which nothing inside it can end early.
func (p Paste) Encode(modes vt.InputModes) []byte {
	if !modes.BracketedPaste {
		return []byte(p.Text)
	}
	// The replacement is text, so that no new end mark can form around it.
	return []byte(pasteStart + strings.ReplaceAll(p.Text, pasteEnd, "^[[201~") + pasteEnd)
}

// Encode returns the report for a program that asked for one.
func (f Focus) Encode(modes vt.InputModes) []byte {
	switch {
	case !modes.Focus:
		return nil
	case bool(f):
		return []byte("\x1b[I")
	}
	return []byte("\x1b[O")
}
