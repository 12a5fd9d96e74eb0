package workspace

import (
	"io"
	"slices"
	"strings"

	"github.com/gdamore/tcell/v2"
	"github.com/gdamore/tcell/v2/terminfo"

	"ggboss/config"
	"ggboss/vt"
)

// remote is a client's terminal, as tcell sees it. What tcell writes is collected
// for the next frame. It reads nothing, since keymap does the reading.
type remote struct {
	size    vt.Size
	output  []byte
	drained chan struct{}
}

func (r *remote) Start() error        { return nil }
func (r *remote) Stop() error         { return nil }
func (r *remote) Close() error        { return nil }
func (r *remote) NotifyResize(func()) {}

func (r *remote) Drain() error {
	close(r.drained)
	return nil
}

func (r *remote) Read([]byte) (int, error) {
	<-r.drained
	return 0, io.EOF
}

func (r *remote) Write(p []byte) (int, error) {
	r.output = append(r.output, p...)
	return len(p), nil
}

func (r *remote) WindowSize() (tcell.WindowSize, error) {
	return tcell.WindowSize{Width: r.size.Cols, Height: r.size.Rows}, nil
}

// newScreen speaks xterm's sequences whatever TERM says, as the panes' writer does:
// every terminal in use takes them, and terminfo is often missing over ssh.
// Colours are reduced before tcell sees them.
func newScreen(r *remote) (tcell.Screen, error) {
	shared, err := terminfo.LookupTerminfo("xterm-256color")
	if err != nil {
		return nil, err
	}
	info := *shared
	info.Columns, info.Lines = r.size.Cols, r.size.Rows
	info.SetFgRGB, info.SetBgRGB = "\x1b[38;2;%p1%d;%p2%d;%p3%dm", "\x1b[48;2;%p1%d;%p2%d;%p3%dm"
	return tcell.NewTerminfoScreenFromTtyTerminfo(r, &info)
}

func colorDepth(env config.Environment) vt.Depth {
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
