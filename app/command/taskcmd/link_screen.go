package taskcmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/gdamore/tcell/v2"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"ggboss/keymap"
	"ggboss/panes"
	"ggboss/panes/dialog"
	"ggboss/panes/paint"
	"ggboss/vt"
)

// signalCheck is the longest that a signal waits while no key is pressed.
const signalCheck = 50 * time.Millisecond

// console is this process's terminal, as tcell sees it. It reads nothing, since keymap does the reading.
type console struct{ drained chan struct{} }

func (console) Start() error                { return nil }
func (console) Stop() error                 { return nil }
func (console) Close() error                { return nil }
func (console) NotifyResize(func())         {}
func (console) Write(p []byte) (int, error) { return os.Stdout.Write(p) }

func (c console) Drain() error {
	close(c.drained)
	return nil
}

func (c console) Read([]byte) (int, error) {
	<-c.drained
	return 0, io.EOF
}

func (console) WindowSize() (tcell.WindowSize, error) {
	size := consoleSize()
	return tcell.WindowSize{Width: size.Cols, Height: size.Rows}, nil
}

func consoleSize() vt.Size {
	cols, rows, err := term.GetSize(syscall.Stdout)
	if err != nil || cols == 0 || rows == 0 {
		return vt.Size{Cols: 80, Rows: 24}
	}
	return vt.Size{Cols: cols, Rows: rows}.Clamped()
}

// showAlone gives the whole terminal to a dialog, and restores it on every way out.
func showAlone(d dialog.Dialog, theme paint.Theme) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT)
	defer stop()
	cooked, err := term.MakeRaw(syscall.Stdin)
	if err != nil {
		return fmt.Errorf("take the terminal: %w", err)
	}
	defer func() { _ = term.Restore(syscall.Stdin, cooked) }()
	tcell.SetEncodingFallback(tcell.EncodingFallbackUTF8) // or a locale that it lacks would be an error
	screen, err := paint.NewScreen(console{make(chan struct{})}, consoleSize())
	if err == nil {
		err = screen.Init()
	}
	if err != nil {
		return err
	}
	defer screen.Fini()
	screen.EnablePaste()
	screen.EnableMouse(tcell.MouseButtonEvents)
	_, _ = os.Stdout.WriteString("\x1b[?9001l") // tcell asks for Windows Terminal's own key encoding, which keymap does not read

	var tokenizer keymap.Tokenizer
	var drawn vt.Size
	for changed := true; ctx.Err() == nil; {
		if size := consoleSize(); size != drawn {
			screen.Clear()
			screen.Sync()
			drawn, changed = size, true
		}
		if changed {
			d.Draw(screen, panes.Rect{W: drawn.Cols, H: drawn.Rows}, theme)
			screen.Show()
		}
		events, err := readEvents(&tokenizer)
		if err != nil {
			return fmt.Errorf("read the terminal: %w", err)
		}
		for _, event := range events {
			if done, then := d.Handle(event); done {
				if then != nil {
					then()
				}
				return nil
			}
		}
		changed = len(events) > 0
	}
	return errors.New("ended by a signal; nothing was saved")
}

// readEvents reads only when there is input. A blocked read could not be withdrawn, and
// would take a key from whatever has the terminal next. macOS cannot poll a terminal, hence select.
func readEvents(tokenizer *keymap.Tokenizer) ([]keymap.Event, error) {
	wait := tokenizer.Patience()
	if wait == 0 {
		wait = signalCheck
	}
	var ready unix.FdSet
	ready.Set(syscall.Stdin)
	switch n, err := unix.Select(syscall.Stdin+1, &ready, nil, nil, new(unix.NsecToTimeval(wait.Nanoseconds()))); {
	case errors.Is(err, syscall.EINTR):
		return nil, nil
	case err != nil:
		return nil, err
	case n == 0:
		return tokenizer.Flush(), nil
	}
	input := make([]byte, 4096)
	n, err := os.Stdin.Read(input)
	return tokenizer.Feed(input[:n]), err
}
