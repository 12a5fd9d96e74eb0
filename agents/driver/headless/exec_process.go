package headless

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"ggboss/agents"
	"ggboss/agents/driver"
	"ggboss/vt/keeper"
	"ggboss/vt/proc"
	"ggboss/vt/pty"
)

// maxTurnOutput keeps a CLI that prints without end from filling the disk.
const maxTurnOutput = 1 << 30

// process is one headless turn's. It is the keeper's child and writes to files with no name,
// so it works on while there is no server, and the next one can read all that it has printed.
type process struct {
	child *keeper.Child
	// input is a socket for a dialogue, and else a file that has the prompt.
	input, output, complaints *os.File
}

func startProcess(slot keeper.Slot, cmd *exec.Cmd, scratch string, converses bool) (p process, err error) {
	var theirs *os.File
	if converses {
		p.input, theirs, err = keeper.Stream()
		defer func() { _ = theirs.Close() }()
	} else {
		p.input, err = fileWith(cmd.Stdin, scratch)
		theirs = p.input
	}
	if err != nil {
		return p, err
	}
	if p.output, err = pty.Nameless(scratch); err != nil {
		return p, err
	}
	if p.complaints, err = pty.Nameless(scratch); err != nil {
		return p, err
	}
	p.child, err = slot.Run(cmd, [3]*os.File{theirs, p.output, p.complaints}, false, p.input, p.output, p.complaints)
	return p, err
}

func fileWith(content io.Reader, scratch string) (*os.File, error) {
	file, err := pty.Nameless(scratch)
	if err != nil || content == nil {
		return file, err
	}
	_, err = io.Copy(io.NewOffsetWriter(file, 0), content)
	return file, err
}

// heldProcess returns the one that an earlier server has started.
func heldProcess(slot keeper.Slot) (p process, found bool) {
	child, files := slot.Held()
	if len(files) != 3 {
		return p, false
	}
	return process{child, files[0], files[1], files[2]}, child != nil
}

func (p process) close() { _, _, _ = p.input.Close(), p.output.Close(), p.complaints.Close() }

// tree leaves out what has parted from the CLI.
func (p process) tree() proc.Tree {
	if driver.IsClosed(p.child.Done()) {
		return proc.Tree{}
	}
	return proc.Tree{Root: p.child.PID}
}

// complaint is the end of its standard error.
func (p process) complaint() string {
	const enough = 64 << 10
	var tail agents.Tail
	if info, err := p.complaints.Stat(); err == nil {
		_, _ = io.Copy(&tail, io.NewSectionReader(p.complaints, max(info.Size()-enough, 0), enough)) // as much as can be read
	}
	return tail.String()
}

func (p process) follower(waits func()) *follower { return &follower{process: p, waits: waits} }

// follower reads a process's output as it grows, up to the process's end.
type follower struct {
	process
	offset int64
	// waits is called whenever there is nothing new.
	waits func()
}

func (f *follower) Read(buffer []byte) (int, error) {
	const longestPause = 25 * time.Millisecond
	for pause := time.Millisecond; ; pause = min(2*pause, longestPause) {
		if f.isOverLimit() {
			return 0, fmt.Errorf("it printed more than %d GiB", maxTurnOutput>>30)
		}
		hasEnded := driver.IsClosed(f.child.Done())
		n, err := f.output.ReadAt(buffer, f.offset)
		f.offset += int64(n)
		if n > 0 {
			return n, nil
		}
		if hasEnded || !errors.Is(err, io.EOF) {
			return 0, err
		}
		f.waits()
		select {
		case <-f.child.Done():
		case <-time.After(pause):
		}
	}
}

func (p process) isOverLimit() bool {
	var size int64
	for _, file := range []*os.File{p.output, p.complaints} {
		if info, err := file.Stat(); err == nil {
			size += info.Size()
		}
	}
	return size > maxTurnOutput
}
