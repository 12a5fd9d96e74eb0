package main

import (
	"fmt"
	"slices"
	"time"
)

const (
	manyPanes = 32

	// settleTime lets work that is under way finish: a first frame, or the output
	// that a pane has written and the multiplexer has not yet read.
	settleTime = 200 * time.Millisecond
	// restTime comes before a measure of a multiplexer at rest.
	restTime = 1500 * time.Millisecond
	idleTime = 3 * time.Second
)

// flood measures the CPU that one text costs in the visible pane.
func flood(text string) func(*trial) error {
	return func(t *trial) error {
		if err := t.show(script(sayReady, "read _", printText(text)+" && "+sayDone, hold)); err != nil {
			return err
		}
		if err := t.term.drain(settleTime); err != nil {
			return err
		}
		spent, err := t.cpuDuring(func() error {
			_, err := t.term.await("\r", doneMark)
			return err
		})
		t.record("flood."+text, millis(spent))
		return err
	}
}

// restingPanes runs some steps in each of many panes, and lets all come to rest.
func restingPanes(t *trial, count int, steps ...string) error {
	pane := script(append(steps, tally("resting"), hold)...)
	if err := t.show(slices.Repeat([]string{pane}, count)...); err != nil {
		return err
	}
	if err := t.awaitCount("resting", count); err != nil {
		return err
	}
	return t.term.drain(restTime)
}

// memory stays just under the history limit, at which tmux drops a tenth.
func memory(t *trial) error {
	if err := restingPanes(t, manyPanes, printText("history"), sayReady); err != nil {
		return err
	}
	used, err := t.mebibytes()
	if err != nil {
		return err
	}
	t.record("memory", used)
	return t.checkPanes(manyPanes, readyMark, historyLines)
}

func idle(t *trial) error {
	if err := restingPanes(t, manyPanes, sayReady); err != nil {
		return err
	}
	spent, err := t.cpuDuring(func() error { return t.term.drain(idleTime) })
	if err != nil {
		return err
	}
	t.record("idle", millis(spent)/idleTime.Seconds())
	return t.checkPanes(manyPanes, readyMark, 0)
}

// scale has every pane print the same text at once. One of them is visible.
func scale(panes int) func(*trial) error {
	return func(t *trial) error {
		if err := t.makeGate(); err != nil {
			return err
		}
		pane := script(sayReady, tally("waiting"), waitAtGate, printText("scale"), sayDone, tally("finished"), hold)
		if err := t.show(slices.Repeat([]string{pane}, panes)...); err != nil {
			return err
		}
		if err := t.awaitCount("waiting", panes); err != nil {
			return err
		}
		if err := t.term.drain(settleTime); err != nil {
			return err
		}
		spent, err := t.cpuDuring(func() error {
			if err := t.release(panes); err != nil {
				return err
			}
			if err := t.awaitCount("finished", panes); err != nil {
				return err
			}
			return t.term.drain(restTime)
		})
		if err != nil {
			return err
		}
		used, err := t.mebibytes()
		if err != nil {
			return err
		}
		t.record(fmt.Sprint("scale.cpu.", panes), millis(spent)/(float64(panes)*scaleLines*plainLineBytes/1e6))
		t.record(fmt.Sprint("scale.memory.", panes), used/float64(panes))
		return t.checkPanes(panes, doneMark, scaleLines)
	}
}
