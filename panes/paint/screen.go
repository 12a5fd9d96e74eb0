package paint

import (
	"slices"
	"strings"

	"github.com/gdamore/tcell/v2"
	"github.com/gdamore/tcell/v2/terminfo"

	"ggboss/config"
	"ggboss/vt"
)

// NewScreen speaks xterm's sequences whatever TERM says, as the panes' writer does:
// every terminal in use takes them, and terminfo is often missing over ssh.
// Colours are reduced before tcell sees them.
func NewScreen(tty tcell.Tty, size vt.Size) (tcell.Screen, error) {
	shared, err := terminfo.LookupTerminfo("xterm-256color")
	if err != nil {
		return nil, err
	}
	info := *shared
	info.Columns, info.Lines = size.Cols, size.Rows
	info.SetFgRGB, info.SetBgRGB = "\x1b[38;2;%p1%d;%p2%d;%p3%dm", "\x1b[48;2;%p1%d;%p2%d;%p3%dm"
	return tcell.NewTerminfoScreenFromTtyTerminfo(tty, &info)
}

// ColorDepth is how many colours a terminal with this environment shows.
func ColorDepth(env config.Environment) vt.Depth {
	name := env.Get("TERM")
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
	}
	switch colorTerm := env.Get("COLORTERM"); {
	case env.Get("NO_COLOR") != "", name == "dumb", strings.HasPrefix(name, "vt1"), strings.HasPrefix(name, "vt2"):
		return vt.NoColor
	case colorTerm == "truecolor", colorTerm == "24bit", has("direct", "kitty", "alacritty", "wezterm", "ghostty", "foot"):
		return vt.TrueColor
	case name == "linux", name == "ansi", has("16color"):
		return vt.Colors16
	}
	return vt.Colors256
}
