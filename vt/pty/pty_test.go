package pty

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"ggboss/vt"
	"ggboss/vt/keeper"
)

// patience only turns a hang into a failure.
const patience = 30 * time.Second

type program struct {
	*Process
	t   *testing.T
	dir string
}

// run starts a shell script in a folder that holds a FIFO named gate.
func run(t *testing.T, script string, adjust ...func(*Spec)) program {
	t.Helper()
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir = t.TempDir()
	if err := syscall.Mkfifo(filepath.Join(cmd.Dir, "gate"), 0o600); err != nil {
		t.Fatal(err)
	}
	spec := Spec{
		Command: cmd, Size: vt.Size{Cols: 40, Rows: 6}, Throttle: NewThrottle(),
		Notices: func([]vt.Notice, int) {}, Panicked: func(value any) { t.Errorf("the reader panicked: %v", value) },
	}
	for _, change := range adjust {
		change(&spec)
	}
	process, err := Start(spec)
	if err != nil {
		t.Fatal(err)
	}
	p := program{process, t, cmd.Dir}
	t.Cleanup(func() {
		p.Close()
		_ = cmd.Process.Kill() // it has usually ended
		p.ends()
	})
	return p
}

func (p program) screen() string {
	var frame vt.Frame
	p.Snapshot(&frame)
	var rows []string
	for _, row := range frame.Rows {
		rows = append(rows, row.String())
	}
	return strings.Join(rows, "\n")
}

func (p program) shows(text string) program {
	p.t.Helper()
	wake := make(chan struct{}, 1)
	defer p.Watch(wake)()
	for timeout := time.After(patience); !strings.Contains(p.screen(), text); {
		select {
		case <-wake:
		case <-timeout:
			p.t.Fatalf("no %q on\n%s", text, p.screen())
		}
	}
	return p
}

func (p program) ends() keeper.Exit {
	p.t.Helper()
	select {
	case <-p.Done():
	case <-time.After(patience):
		p.t.Fatalf("the program goes on:\n%s", p.screen())
	}
	return p.Outcome()
}

func (p program) send(input string) program {
	p.t.Helper()
	if err := p.Write([]byte(input)); err != nil {
		p.t.Error(err)
	}
	return p
}

// openGate lets a script past "read _ <gate".
func (p program) openGate() {
	p.t.Helper()
	if err := os.WriteFile(filepath.Join(p.dir, "gate"), []byte("\n"), 0); err != nil {
		p.t.Fatal(err)
	}
}

// received waits for the end, and returns the file that the script wrote.
func (p program) received() []byte {
	p.t.Helper()
	p.ends()
	data, err := os.ReadFile(filepath.Join(p.dir, "got"))
	if err != nil {
		p.t.Fatal(err)
	}
	return data
}

const raw = "stty raw -echo; echo ready; "

func TestAPasteWaitsForAProgramThatIsNotReading(t *testing.T) {
	var paste []byte
	for i := 0; len(paste) < 1<<20; i++ {
		paste = fmt.Appendf(paste, "%d ", i)
	}
	want := string(paste) + "key"
	p := run(t, fmt.Sprintf("%s read _ <gate; head -c %d >got", raw, len(want))).shows("ready")
	if err := p.Write(paste); err != nil {
		t.Fatal(err)
	}
	clear(paste) // the caller may reuse its buffer
	if !p.send("key").InputPending() {
		t.Error("no input is pending")
	}
	p.openGate()
	if got := p.received(); string(got) != want {
		t.Errorf("the program got %d bytes, which differ from the %d sent", len(got), len(want))
	}
}

func TestConcurrentWritesArriveWholeAndInOrder(t *testing.T) {
	const writers, each, size = 4, 20, 5000 // more than a pty takes at once
	p := run(t, fmt.Sprintf("%s head -c %d >got", raw, writers*each*size)).shows("ready")
	var group sync.WaitGroup
	for writer := range writers {
		group.Go(func() {
			for i := range each {
				p.send(strings.Repeat(string([]byte{byte(writer), byte(i)}), size/2))
			}
		})
	}
	group.Wait()
	var next [writers]byte
	for message := range slices.Chunk(p.received(), size) {
		writer := message[0] % writers
		if !bytes.Equal(message, bytes.Repeat([]byte{writer, next[writer]}, size/2)) {
			t.Fatalf("write %d of writer %d is torn or out of turn", next[writer], writer)
		}
		next[writer]++
	}
	if next != [writers]byte{each, each, each, each} {
		t.Errorf("%v writes arrived", next)
	}
}

func TestInputPastTheLimitIsRefused(t *testing.T) {
	p := run(t, raw+"read _ <gate").shows("ready")
	half := make([]byte, MaxInput/2)
	if err := errors.Join(p.Write(half), p.Write(half)); err != nil {
		t.Fatal(err)
	}
	if err := p.Write(half); err == nil || errors.Is(err, ErrClosed) {
		t.Errorf("a third half gives %v", err)
	}
}

func TestQueriesAreAnsweredOnThePty(t *testing.T) {
	const want = "\x1b[3;7R"
	p := run(t, fmt.Sprintf(`%s printf '\033[3;7H\033[6n'; head -c %d >got`, raw, len(want)))
	if got := p.received(); string(got) != want {
		t.Errorf("got %q", got)
	}
}

func TestAnswersThatNobodyReadsDoNotPileUp(t *testing.T) {
	p := run(t, raw+`yes "$(printf '\033[c')" | head -n 200000; echo asked; read _ <gate`).shows("asked")
	p.input.mu.Lock()
	defer p.input.mu.Unlock()
	if most := maxAnswers + 3*headSize; p.input.bytes > most {
		t.Errorf("%d bytes wait", p.input.bytes)
	}
}

func TestBackspaceErasesAWholeCharacterInLineMode(t *testing.T) {
	if got := run(t, "head -n 1 >got").send("a世\x7fb\r").received(); string(got) != "ab\n" {
		t.Errorf("got %q", got)
	}
}

func TestResizeReachesTheProgram(t *testing.T) {
	p := run(t, `trap 'stty size' WINCH; sleep 600 & stty size; while :; do wait; done`).shows("6 40")
	p.Resize(vt.Size{Cols: 5000, Rows: 9})
	if got := p.shows("9 1000").Size(); got != (vt.Size{Cols: vt.MaxCols, Rows: 9}) {
		t.Errorf("the emulator is %v", got)
	}
}

func TestTheLastScreenOutlivesTheProgram(t *testing.T) {
	p := run(t, "seq 20000; printf bye; exit 7")
	if code := p.ends().Code; code != 7 {
		t.Errorf("the exit code is %d", code)
	}
	p.shows("20000\nbye").Close()
	if p.Resize(vt.Size{Cols: 20, Rows: 2}); p.screen() != "20000\nbye" {
		t.Errorf("the screen is\n%s", p.screen())
	}
	if err := p.Write([]byte("x")); !errors.Is(err, ErrClosed) {
		t.Errorf("input after the end gives %v", err)
	}
}

func TestAChildThatHoldsTheTerminalDoesNotHideTheExit(t *testing.T) {
	p := run(t, "trap '' HUP; { read _ <gate; } & exit 3")
	defer p.openGate()
	if code := p.ends().Code; code != 3 {
		t.Errorf("the exit code is %d", code)
	}
}

func TestCloseHangsUp(t *testing.T) {
	p := run(t, "echo ready; exec sleep 600").shows("ready")
	p.Close()
	if p.ends().Signal != syscall.SIGHUP {
		t.Errorf("it ended with %v", p.Outcome())
	}
}

func TestOutputOfManyTurnsIsAllShown(t *testing.T) {
	large := func(s *Spec) { s.Size = vt.Size{Cols: vt.MaxCols, Rows: 100} }
	run(t, `printf "$(yes '\033[2J' | head -n 100 | tr -d '\n')end"`, large).shows("end")
}

func TestAPanicInTheReaderEndsOnlyItsProgram(t *testing.T) {
	reported, throttle := make(chan any, 1), make(Throttle, 1)
	p := run(t, `printf '\033]2;title\007%1000s' x; exec sleep 600`, func(s *Spec) {
		s.Throttle = throttle
		s.Notices = func(notices []vt.Notice, _ int) { panic(notices[0].Text) }
		s.Panicked = func(value any) { reported <- value }
	})
	if p.ends(); <-reported != "title" || len(throttle) > 0 {
		t.Error("the panic was lost, or the throttle is still held")
	}
}

func TestAMissingProgramIsAnError(t *testing.T) {
	if _, err := Start(Spec{Command: exec.Command(filepath.Join(t.TempDir(), "absent"))}); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
