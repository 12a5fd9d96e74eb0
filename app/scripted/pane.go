package scripted

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
	"unicode/utf8"

	"golang.org/x/term"

	"ggboss/keymap"
	"ggboss/panes/paint"
	"ggboss/vt"
)

const (
	// A paste of more lines than this shows as a chip.
	foldLines    = 20
	composerRows = 6
)

// pane is the interactive CLI. Its lock is held for each key and each change of the screen.
type pane struct {
	options
	random  *rand.Rand
	started time.Time
	tools   toolbox

	mu       sync.Mutex
	lines    []paint.Line
	draft    string
	chip     string
	pastedAt time.Time
	dialog   *question
	queued   []string
	// cancel is set while a turn runs.
	cancel func()
	calls  int
}

// question is a dialog. As in the real CLIs, a paste is dropped and Enter says yes.
type question struct {
	text   string
	answer func(yes bool)
}

func runPane(o options) error {
	cooked, err := term.MakeRaw(syscall.Stdin)
	if err != nil {
		return err
	}
	defer func() { _ = term.Restore(syscall.Stdin, cooked) }()
	p := &pane{options: o, random: rand.New(rand.NewPCG(o.Seed, 0)), started: time.Now()}
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	go func() {
		for range resized {
			p.change(func() {})
		}
	}()
	fmt.Print("\x1b[?2004h\x1b[>1u")
	p.change(p.begin)
	var tokenizer keymap.Tokenizer
	for buffer := make([]byte, 64<<10); ; {
		n, err := os.Stdin.Read(buffer)
		if err != nil {
			return err
		}
		events := tokenizer.Feed(buffer[:n])
		if n == 1 && rune(buffer[0]) == keymap.Escape {
			events = append(events, tokenizer.Flush()...)
		}
		for _, event := range events {
			if event == (keymap.Key{Code: 'd', Mods: keymap.Ctrl}) {
				return nil
			}
			p.change(func() { p.handle(event) })
		}
	}
}

func (p *pane) begin() {
	p.print("", vt.Style{})
	p.print("  Scripted agent", vt.Style{Attrs: vt.Bold})
	p.print("  It follows a script, and calls no model.\n", vt.Style{Attrs: vt.Dim})
	ready := func() {
		p.fire("SessionStart", payload{})
		p.announce("idle")
	}
	if !p.Trust {
		ready()
		return
	}
	p.dialog = &question{"Do you trust this folder?", func(yes bool) {
		if !yes {
			os.Exit(1)
		}
		ready()
	}}
}

func (p *pane) announce(state string) {
	p.draw()
	fmt.Printf("\x1b]7501;state=%s\a", state)
}

func (p *pane) rest(state string) {
	if p.cancel != nil {
		state = "working"
	}
	p.announce(state)
}

func (p *pane) handle(event keymap.Event) {
	key, _ := event.(keymap.Key)
	paste, pasted := event.(keymap.Paste)
	switch {
	case time.Since(p.started) < p.SlowStart:
	case p.dialog != nil:
		p.answer(key)
	case pasted && p.random.Float64() < p.PasteDialogs:
		p.dialog = &question{"A dialog that no hook announced. Go on?", func(bool) { p.rest("idle") }}
		p.announce("blocked:kind=question")
	case pasted:
		if p.draft, p.pastedAt = p.draft+paste.Text, time.Now(); strings.Count(paste.Text, "\n") > foldLines && p.draft == paste.Text {
			p.chip = paste.Text
		}
	case key.IsText():
		p.draft += string(key.Code)
	case key == keymap.Key{Code: keymap.Enter, Mods: keymap.Shift}:
		p.draft += "\n"
	case key == keymap.Key{Code: keymap.Backspace}:
		_, size := utf8.DecodeLastRuneInString(p.draft)
		p.draft = p.draft[:len(p.draft)-size]
	case key == keymap.Key{Code: 'u', Mods: keymap.Ctrl}:
		p.draft = ""
	case key == keymap.Key{Code: keymap.Escape} && p.cancel != nil:
		p.cancel()
	case key == keymap.Key{Code: keymap.Enter} && p.draft != "" && p.takesEnter():
		if p.queued, p.draft, p.chip = append(p.queued, p.draft), "", ""; p.cancel == nil {
			p.nextTurn()
		}
	}
}

func (p *pane) takesEnter() bool {
	_, err := os.Stat(cmp.Or(p.EnterNeeds, "."))
	return err == nil && time.Since(p.pastedAt) >= p.IgnoreEnter
}

func (p *pane) answer(key keymap.Key) {
	if yes := key.Code == keymap.Enter || key.Code == '1'; yes || key.Code == '2' || key.Code == keymap.Escape {
		record(DialogKey, key.String())
		asked := p.dialog
		p.dialog = nil
		if asked.answer(yes); key.Code == keymap.Escape && p.cancel != nil {
			p.cancel()
		}
	}
}

func (p *pane) nextTurn() {
	prompt := p.queued[0]
	ctx, cancel := context.WithCancel(context.Background())
	p.queued, p.cancel = p.queued[1:], cancel
	go func() {
		state := p.turn(ctx, prompt)
		p.change(func() {
			if p.cancel = nil; len(p.queued) > 0 {
				p.nextTurn()
			} else if p.dialog == nil {
				p.announce(state)
			}
		})
		cancel()
	}()
}

func (p *pane) change(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	p.draw()
}

// print starts a new line of the transcript, and write adds to the last.
func (p *pane) print(text string, style vt.Style) {
	p.lines = append(p.lines[max(len(p.lines)-vt.MaxRows, 0):], nil)
	p.write(text, style)
}

func (p *pane) write(text string, style vt.Style) {
	const most = 4096
	for i, line := range strings.Split(text[:min(len(text), most)], "\n") {
		if i > 0 {
			p.lines = append(p.lines, paint.Line{}.Add("  ", vt.Style{}))
		}
		p.lines[len(p.lines)-1] = p.lines[len(p.lines)-1].Add(line, style)
	}
}

func (p *pane) draw() {
	cols, rows, err := term.GetSize(syscall.Stdout)
	if err != nil || cols < 4 || rows < 4 {
		return
	}
	rule := vt.Row{Cells: paint.Line{}.Fill(cols, '─', vt.Style{Attrs: vt.Dim})}
	bottom, cursor := []vt.Row{rule}, ""
	if p.dialog != nil {
		bottom = append(bottom, paint.Paragraphs(p.dialog.text+"\n❯ 1. Yes\n  2. No", vt.Style{}, cols)...)
	} else {
		typed := p.draft
		if rest, folded := strings.CutPrefix(typed, p.chip); folded && p.chip != "" {
			typed = fmt.Sprintf("[Pasted %d lines]%s", strings.Count(p.chip, "\n")+1, rest)
		}
		box := paint.Paragraphs(typed[max(len(typed)-composerRows*cols, 0):], vt.Style{}, cols-3)
		box = box[max(len(box)-min(composerRows, rows-3), 0):]
		cursor = fmt.Sprintf("\x1b[%d;%dH\x1b[?25h", rows-1, len(box[len(box)-1].Cells)+3)
		if typed == "" {
			box[0].Cells = paint.Line{}.Add("Type here", vt.Style{Attrs: vt.Dim}).Fit(cols - 3)
		}
		bottom = append(append(bottom, paint.Indent(box, paint.Line{}.Add("> ", vt.Style{}), paint.Line{}.Add("  ", vt.Style{}))...), rule)
	}
	var above []vt.Row
	for _, line := range p.lines[max(len(p.lines)-rows, 0):] {
		above = append(above, line.Wrap(cols)...)
	}
	above = append(above, make([]vt.Row, max(rows-len(bottom)-len(above), 0))...)
	all := slices.Concat(above, bottom)
	out := []byte("\x1b[?2026h\x1b[?25l")
	for y, row := range all[len(all)-rows:] {
		out = fmt.Appendf(out, "\x1b[%dH%s\x1b[K", y+1, row.ANSI())
	}
	_, _ = os.Stdout.Write(append(out, cursor+"\x1b[?2026l"...))
}
