package main

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"golang.org/x/sys/unix"
)

// The steps of the panes' shell scripts, which run in the trial's home. Hidden
// panes are started and heard from through files, at no cost to the multiplexer.
const (
	sayReady   = "echo " + readyMark
	sayDone    = "echo " + doneMark
	waitAtGate = "read _ <" + gateFile
	hold       = "exec sleep 3600"

	gateFile = "gate"
)

func script(steps ...string) string { return strings.Join(steps, "; ") }

// printText prints a text of the corpus.
func printText(name string) string { return "cat ../" + name }

// become replaces the shell with paneMain.
func (t *trial) become(args ...string) string {
	self, err := os.Executable()
	t.check(err)
	return "exec " + shellquote.Join(append([]string{self, paneRole}, args...)...)
}

// tally adds one to a count that the trial can read.
func tally(name string) string { return "printf x >>" + name }

func (t *trial) count(name string) int {
	marks, _ := os.ReadFile(filepath.Join(t.home, name)) // missing until the first
	return len(marks)
}

func (t *trial) awaitCount(name string, want int) {
	for t.count(name) < want {
		t.drain(10 * time.Millisecond)
	}
}

// makeGate makes the FIFO at which panes wait. It is held open, so that a pane
// which comes late still finds its line.
func (t *trial) makeGate() {
	path := filepath.Join(t.home, gateFile)
	t.check(unix.Mkfifo(path, 0o600))
	gate, err := os.OpenFile(path, os.O_RDWR, 0)
	t.check(err)
	t.gate = gate
}

func (t *trial) release(panes int) {
	_, err := t.gate.WriteString(strings.Repeat("\n", panes))
	t.check(err)
}
