package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"time"
)

const (
	agentCount = 9
	recordings = "vt/testdata/agent-*-a-100x30.raw"
	// recordedCols is the width for which the recordings were drawn.
	recordedCols = 100
)

// agents measures the work that ggboss is for: a grid of agents, all drawing.
func agents(t *trial) {
	paths, _ := filepath.Glob(recordings) // the pattern is well formed
	if len(paths) == 0 {
		t.failf("nothing matches %s; run from the repository's root", recordings)
	}
	awaitWidth := fmt.Sprintf("until stty size | grep -q ' %d$'; do sleep 0.05; done", recordedCols)
	scripts := make([]string, agentCount)
	for i := range scripts {
		path, err := filepath.Abs(paths[i%len(paths)])
		t.check(err)
		scripts[i] = script(sayReady, awaitWidth, tally("tiled"), waitAtGate, t.become(strconv.Itoa(i), path))
	}
	t.start(tiled, scripts...)
	t.press(t.mux.tileKeys())
	t.awaitCount("tiled", agentCount)
	t.drain(settleTime)
	from, began := len(t.sent), time.Now()
	spent := t.cpuDuring(func() {
		t.release(agentCount)
		for i := range agentCount {
			t.awaitFrom(from, agentMark(i)) // which also proves that the pane is visible
		}
	})
	t.record("agents.cpu", 100*spent/millis(time.Since(began)))
	t.record("agents.sent", float64(len(t.sent)-from)/1e3)
}
