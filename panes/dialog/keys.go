package dialog

import (
	"strings"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"ggboss/keymap"
	"ggboss/vt"
)

// Press gives a key to a tview widget. Ctrl+B and Ctrl+F move by a character, as
// in a shell, where tview would turn a page.
func Press(widget tview.Primitive, key keymap.Key) {
	switch key {
	case keymap.Key{Code: 'b', Mods: keymap.Ctrl}:
		key = keymap.Key{Code: keymap.Left}
	case keymap.Key{Code: 'f', Mods: keymap.Ctrl}:
		key = keymap.Key{Code: keymap.Right}
	case keymap.Key{Code: keymap.Backspace, Mods: keymap.Alt}, keymap.Key{Code: keymap.Backspace, Mods: keymap.Ctrl}:
		key = keymap.Key{Code: 'w', Mods: keymap.Ctrl}
	case keymap.Key{Code: 'h', Mods: keymap.Ctrl}:
		key = keymap.Key{Code: keymap.Backspace}
	case keymap.Key{Code: '_', Mods: keymap.Ctrl}: // undo; Ctrl+Z is not it, since a stray one would change a draft
		widget.InputHandler()(tcell.NewEventKey(tcell.KeyCtrlZ, 0, tcell.ModCtrl), func(tview.Primitive) {})
		return
	case keymap.Key{Code: 'z', Mods: keymap.Ctrl}:
		return
	}
	if event := tcellKey(key); event != nil {
		widget.InputHandler()(event, func(tview.Primitive) {})
	}
}

// Paste gives text to a tview widget, less anything that is not text.
func Paste(widget tview.Primitive, text string) {
	widget.PasteHandler()(vt.PlainLines(text), func(tview.Primitive) {})
}

func tcellKey(key keymap.Key) *tcell.EventKey {
	var mods tcell.ModMask
	for ours, theirs := range map[keymap.Mods]tcell.ModMask{keymap.Shift: tcell.ModShift, keymap.Alt: tcell.ModAlt, keymap.Ctrl: tcell.ModCtrl} {
		if key.Mods&ours != 0 {
			mods |= theirs
		}
	}
	special, isSpecial := map[rune]tcell.Key{
		keymap.Backspace: tcell.KeyBackspace2, keymap.Delete: tcell.KeyDelete, keymap.Home: tcell.KeyHome, keymap.End: tcell.KeyEnd,
		keymap.Up: tcell.KeyUp, keymap.Down: tcell.KeyDown, keymap.Left: tcell.KeyLeft, keymap.Right: tcell.KeyRight,
		keymap.PageUp: tcell.KeyPgUp, keymap.PageDown: tcell.KeyPgDn,
	}[key.Code]
	switch {
	case isSpecial:
		return tcell.NewEventKey(special, 0, mods)
	case key.IsText():
		return tcell.NewEventKey(tcell.KeyRune, key.Code, tcell.ModNone)
	case key.Mods == keymap.Ctrl && key.Code >= 'a' && key.Code <= 'z':
		return tcell.NewEventKey(tcell.KeyCtrlA+tcell.Key(key.Code-'a'), 0, mods)
	case key.Mods == keymap.Alt && (key.Code == 'b' || key.Code == 'f'):
		return tcell.NewEventKey(tcell.KeyRune, key.Code, mods)
	}
	return nil
}

// EditLines applies a key or a paste to a widget that takes several lines.
func EditLines(widget tview.Primitive, event keymap.Event) {
	switch event := event.(type) {
	case keymap.Key:
		Press(widget, event)
	case keymap.Paste:
		Paste(widget, strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(event.Text))
	}
}

// DrawArea draws a text area. After a paste tview puts the cursor's row at the top, which leaves the box looking empty.
func DrawArea(screen tcell.Screen, area *tview.TextArea) {
	area.Draw(screen)
	_, _, _, height := area.GetInnerRect()
	_, _, cursor, _ := area.GetCursor()
	_, _, end := area.GetSelection()
	if top, left := area.GetOffset(); end == area.GetTextLength() && top > max(cursor-height+1, 0) {
		area.SetOffset(max(cursor-height+1, 0), left).Draw(screen)
	}
}
