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
	restTime = time.Second
	idleTime = 3 * time.Second
)

// flood measures the CPU that one text costs in the visible pane.
func flood(text string) func(*trial) {
	return func(t *trial) {
		t.start(zoomed, script(sayReady, "read _", printText(text)+" && "+sayDone, hold))
		t.drain(settleTime)
		t.record("flood."+text, t.cpuDuring(func() { t.await("\r", doneMark) }))
	}
}

// startAlike returns once every pane has got to the end of the first script.
func startAlike(t *trial, panes int, first, then string) {
	t.start(zoomed, slices.Repeat([]string{script(first, tally("started"), then)}, panes)...)
	t.awaitCount("started", panes)
}

// memory stays just under the history limit, at which tmux drops a tenth.
func memory(panes int) func(*trial) {
	return func(t *trial) {
		startAlike(t, panes, script(printText("history"), sayReady), hold)
		t.drain(restTime)
		t.record(fmt.Sprint("memory.", panes), t.mebibytes())
		t.checkPane(panes-1, readyMark, historyLines)
	}
}

func idle(t *trial) {
	startAlike(t, manyPanes, sayReady, hold)
	t.drain(restTime)
	t.record("idle", t.cpuDuring(func() { t.drain(idleTime) })/idleTime.Seconds())
	t.checkPane(manyPanes-1, readyMark, 0)
}

// scale has every pane print the same text at once. One of them is visible.
func scale(panes int) func(*trial) {
	return func(t *trial) {
		startAlike(t, panes, sayReady, script(waitAtGate, printText("scale"), sayDone, tally("finished"), hold))
		t.drain(settleTime)
		spent := t.cpuDuring(func() {
			t.release(panes)
			t.awaitCount("finished", panes)
			t.drain(restTime)
		})
		t.record(fmt.Sprint("scale.cpu.", panes), spent/(float64(panes)*scaleLines*plainLineBytes/1e6))
		t.record(fmt.Sprint("scale.memory.", panes), t.mebibytes()/float64(panes))
		t.checkPane(panes-1, doneMark, scaleLines)
	}
}
