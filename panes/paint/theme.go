// Package paint is how things reach a client's screen: the theme, lines of styled
// cells, the canvas that tview draws on, and the writer that draws panes directly.
package paint

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gdamore/tcell/v2"

	"ggboss/vt"
)

// Theme is the colours of everything but the agents' own screens.
type Theme struct {
	Background, Panel, Foreground, Muted           vt.Color
	Cyan, Green, Orange, Pink, Purple, Red, Yellow vt.Color
	Depth                                          vt.Depth
	IsLight                                        bool
}

// Dracula is the default theme. Muted is lighter than Dracula's comment colour,
// which is too faint for text that must be read.
func Dracula() Theme {
	return Theme{
		Background: vt.RGB(0x282a36), Panel: vt.RGB(0x44475a), Foreground: vt.RGB(0xf8f8f2), Muted: vt.RGB(0x8f9bc7),
		Cyan: vt.RGB(0x8be9fd), Green: vt.RGB(0x50fa7b), Orange: vt.RGB(0xffb86c), Pink: vt.RGB(0xff79c6),
		Purple: vt.RGB(0xbd93f9), Red: vt.RGB(0xff5555), Yellow: vt.RGB(0xf1fa8c),
	}
}

// Alucard is Dracula's light counterpart, for a light terminal.
func Alucard() Theme {
	return Theme{
		Background: vt.RGB(0xfffbeb), Panel: vt.RGB(0xcfcfde), Foreground: vt.RGB(0x1f1f1f), Muted: vt.RGB(0x6c664b),
		Cyan: vt.RGB(0x036a96), Green: vt.RGB(0x14710a), Orange: vt.RGB(0xa34d14), Pink: vt.RGB(0xa3144d),
		Purple: vt.RGB(0x644ac9), Red: vt.RGB(0xcb3a2a), Yellow: vt.RGB(0x846e15), IsLight: true,
	}
}

// Tint is the backgrounds of a changed line, and of the words in it that have changed.
type Tint struct{ Line, Word vt.Color }

// Tints are those of added and deleted lines. With 16 colours or none they are zero, since no background is then faint enough.
func (t Theme) Tints() (added, deleted Tint) {
	switch {
	case t.Depth >= vt.Colors16:
		return Tint{}, Tint{}
	case t.Depth == vt.Colors256 && t.IsLight: // the nearest of the 256 to a tint is a grey
		return Tint{vt.Indexed(194), vt.Indexed(157)}, Tint{vt.Indexed(224), vt.Indexed(217)}
	case t.Depth == vt.Colors256:
		return Tint{vt.Indexed(22), vt.Indexed(28)}, Tint{vt.Indexed(52), vt.Indexed(88)}
	case t.IsLight:
		return Tint{vt.RGB(0xddf4d5), vt.RGB(0xa9e59e)}, Tint{vt.RGB(0xffe3dc), vt.RGB(0xffb8ad)}
	}
	return Tint{vt.RGB(0x24402f), vt.RGB(0x2a683f)}, Tint{vt.RGB(0x4a2b35), vt.RGB(0x833442)}
}

// Set changes one colour, to "#rrggbb" or to the terminal's "default".
func (t *Theme) Set(name, value string) error {
	colors := map[string]*vt.Color{
		"background": &t.Background, "panel": &t.Panel, "foreground": &t.Foreground, "muted": &t.Muted, "cyan": &t.Cyan,
		"green": &t.Green, "orange": &t.Orange, "pink": &t.Pink, "purple": &t.Purple, "red": &t.Red, "yellow": &t.Yellow,
	}
	digits := strings.TrimPrefix(strings.TrimSpace(value), "#")
	hex, err := strconv.ParseUint(digits, 16, 24)
	switch color := colors[strings.ToLower(name)]; {
	case color == nil:
		return fmt.Errorf("the theme has no colour %q; it has %s", name, strings.Join(slices.Sorted(maps.Keys(colors)), ", "))
	case strings.EqualFold(digits, "default"):
		*color = 0
	case err != nil || len(digits) != 6:
		return fmt.Errorf(`%q is not a colour; write "#rrggbb" or "default"`, value)
	default:
		*color = vt.RGB(uint32(hex))
	}
	return nil
}

// In is text in a colour, on the background.
func (t Theme) In(color vt.Color) vt.Style { return vt.Style{FG: color, BG: t.Background} }

// Text is ordinary text.
func (t Theme) Text() vt.Style { return t.In(t.Foreground) }

// Faint is text that matters less.
func (t Theme) Faint() vt.Style {
	if t.Depth == vt.NoColor {
		return vt.Style{Attrs: vt.Dim}
	}
	return t.In(t.Muted)
}

// Badge is text on a colour. Reverse video keeps it visible with no colour at all.
func (t Theme) Badge(color vt.Color) vt.Style { return t.In(color).With(vt.Reverse | vt.Bold) }

// Highlight marks the chosen row of a list.
func (t Theme) Highlight(style vt.Style) vt.Style {
	if style.BG = t.Panel; t.Depth >= vt.Colors16 {
		style = vt.Style{Attrs: vt.Reverse}
	}
	return style
}

// Color converts a colour for tcell.
func (t Theme) Color(c vt.Color) tcell.Color {
	c = c.Reduce(t.Depth)
	if hex, ok := c.Hex(); ok {
		return tcell.NewHexColor(int32(hex))
	}
	if n, ok := c.Index(); ok {
		return tcell.PaletteColor(int(n))
	}
	return tcell.ColorDefault
}

// Style converts a style for tcell.
func (t Theme) Style(s vt.Style) tcell.Style {
	has := func(attr vt.Attrs) bool { return s.Attrs&attr != 0 }
	return tcell.StyleDefault.Foreground(t.Color(s.FG)).Background(t.Color(s.BG)).
		Bold(has(vt.Bold)).Dim(has(vt.Dim)).Italic(has(vt.Italic)).Reverse(has(vt.Reverse)).StrikeThrough(has(vt.Strike)).
		Underline(s.Underline != vt.NoUnderline)
}
