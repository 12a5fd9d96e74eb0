// Package keymap reads a terminal's input, encodes it again for each pane, and
// holds the one table that binds keys to command lines.
package keymap

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Mods is a set of modifiers, with the bits of the kitty and xterm encodings.
type Mods uint8

// The modifiers.
const (
	Shift Mods = 1 << iota
	Alt
	Ctrl
	Super
	allMods = Shift | Alt | Ctrl | Super
)

// Keys that have an ASCII code.
const (
	Tab       rune = '\t'
	Enter     rune = '\r'
	Escape    rune = 0x1b
	Backspace rune = 0x7f
)

// Keys that are no character.
const (
	Up rune = unicode.MaxRune + 1 + iota
	Down
	Right
	Left
	Home
	End
	Insert
	Delete
	PageUp
	PageDown
	F1
	F12 = F1 + 11
)

// Key is a key press, the same in whichever encoding it arrived. Shift with
// text is just that text; with other modifiers a letter is lower case.
type Key struct {
	Code rune
	Mods Mods
}

func newKey(code rune, mods Mods) Key {
	mods &= allMods
	switch {
	case code <= ' ' || code == Backspace || code >= Up:
	case mods == Shift:
		return Key{Code: unicode.ToUpper(code)}
	case mods != 0 && unicode.IsUpper(code):
		return Key{unicode.ToLower(code), mods | Shift}
	case !unicode.IsLetter(code) && mods&Ctrl == 0:
		mods &^= Shift
	}
	return Key{code, mods}
}

// IsText reports whether the key types its Code.
func (k Key) IsText() bool {
	return k.Mods == 0 && k.Code >= ' ' && k.Code != Backspace && k.Code < Up || k == Key{' ', Shift}
}

// keyNames has each key's own name first, then what else it is called.
var keyNames = []struct {
	code  rune
	names string
}{
	{Tab, "Tab"}, {Enter, "Enter Return"}, {Escape, "Esc Escape"}, {Backspace, "Backspace BSpace"}, {' ', "Space"},
	{Up, "Up"}, {Down, "Down"}, {Right, "Right"}, {Left, "Left"}, {Home, "Home"}, {End, "End"},
	{Insert, "Insert IC"}, {Delete, "Delete DC Del"}, {PageUp, "PageUp PPage PgUp"}, {PageDown, "PageDown NPage PgDn"},
}

var modNames = []struct {
	mod   Mods
	names string
}{{Ctrl, "Ctrl C Control"}, {Alt, "Alt M Meta Option"}, {Shift, "Shift S"}, {Super, "Super Cmd"}}

func named(names, name string) bool {
	return name != "" && !strings.Contains(name, " ") && strings.Contains(" "+strings.ToLower(names)+" ", " "+strings.ToLower(name)+" ")
}

func firstName(names string) string {
	name, _, _ := strings.Cut(names, " ")
	return name
}

// ParseKey reads a name as tmux writes it (C-c, S-Enter) or as people do (Ctrl+C).
func ParseKey(name string) (Key, error) {
	var mods Mods
	rest := name
	for cut := strings.IndexAny(rest, "-+"); cut > 0 && cut+1 < len(rest); cut = strings.IndexAny(rest, "-+") {
		before := mods
		for _, m := range modNames {
			if named(m.names, rest[:cut]) {
				mods |= m.mod
			}
		}
		if mods == before {
			break
		}
		rest = rest[cut+1:]
	}
	if code, size := utf8.DecodeRuneInString(rest); size > 0 && size == len(rest) && code >= ' ' {
		if mods&Ctrl != 0 {
			code = unicode.ToLower(code)
		}
		return newKey(code, mods), nil
	}
	for _, key := range keyNames {
		if named(key.names, rest) {
			return newKey(key.code, mods), nil
		}
	}
	for code := F1; code <= F12; code++ {
		if strings.EqualFold(rest, Key{Code: code}.String()) {
			return Key{code, mods}, nil
		}
	}
	if strings.EqualFold(rest, "BTab") {
		return Key{Tab, mods | Shift}, nil
	}
	return Key{}, fmt.Errorf("%q is not a key; write one like x, Enter, Escape, Up, F5, C-c, M-x or S-Enter", name)
}

func (k Key) String() string {
	var name strings.Builder
	for _, m := range modNames {
		if k.Mods&m.mod != 0 {
			name.WriteString(firstName(m.names) + "-")
		}
	}
	for _, key := range keyNames {
		if key.code == k.Code {
			return name.String() + firstName(key.names)
		}
	}
	if k.Code >= F1 {
		return fmt.Sprintf("%sF%d", &name, k.Code-F1+1)
	}
	return name.String() + string(k.Code)
}
