package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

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

// tally adds one to a count that the trial can read.
func tally(name string) string { return "printf x >>" + name }

func (t *trial) count(name string) (int, error) {
	info, err := os.Stat(filepath.Join(t.home, name))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	return int(info.Size()), nil
}

func (t *trial) awaitCount(name string, want int) error {
	for {
		got, err := t.count(name)
		if err != nil || got >= want {
			return err
		}
		if err := t.term.drain(10 * time.Millisecond); err != nil {
			return fmt.Errorf("%s stands at %d of %d: %w", name, got, want, err)
		}
	}
}

// makeGate makes the FIFO at which panes wait. It is held open, so that a pane
// which comes late still finds its line.
func (t *trial) makeGate() error {
	path := filepath.Join(t.home, gateFile)
	err := unix.Mkfifo(path, 0o600)
	if err == nil {
		t.gate, err = os.OpenFile(path, os.O_RDWR, 0)
	}
	return err
}

func (t *trial) release(panes int) error {
	_, err := t.gate.WriteString(strings.Repeat("\n", panes))
	return err
}
