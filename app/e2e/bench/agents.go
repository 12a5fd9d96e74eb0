package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"ggboss/vt"
)

const (
	gridSide   = 3
	agentCount = gridSide * gridSide
)

// agents measures the work that ggboss is for: a grid of agents, all drawing.
func agents(t *trial) error {
	if err := startAgents(t); err != nil {
		return err
	}
	from, began := len(t.term.output), time.Now()
	spent, err := t.cpuDuring(func() error {
		if err := t.release(agentCount); err != nil {
			return err
		}
		for i := range agentCount {
			if err := t.term.awaitFrom(from, agentDoneMark(i)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	t.record("agents.cpu", 100*spent.Seconds()/time.Since(began).Seconds())
	t.record("agents.sent", float64(len(t.term.output)-from)/1e3)
	return awaitGrid(t, agentDoneMark)
}

func startAgents(t *trial) error {
	scripts, err := agentScripts(t.recordings)
	if err != nil {
		return err
	}
	if err := t.makeGate(); err != nil {
		return err
	}
	if err := t.attach(tiled, scripts); err != nil {
		return err
	}
	// Keys are safe to type only once the client has drawn.
	if _, err := t.term.await("", agentReadyMark(0)); err != nil {
		return err
	}
	if _, err := t.term.await(t.mux.tileKeys(), ""); err != nil {
		return err
	}
	return awaitGrid(t, agentReadyMark)
}

func agentScripts(dir string) ([]string, error) {
	pattern, err := filepath.Abs(filepath.Join(dir, "agent-*-a-100x30.raw"))
	if err != nil {
		return nil, err
	}
	recordings, err := filepath.Glob(pattern)
	if err != nil || len(recordings) == 0 {
		return nil, fmt.Errorf("nothing matches %s; run from the repository's root, or give --recordings", pattern)
	}
	scripts := make([]string, agentCount)
	for i := range scripts {
		player, err := paneStep("replay", strconv.Itoa(i), recordings[i%len(recordings)])
		if err != nil {
			return nil, err
		}
		scripts[i] = script("printf "+agentReadyMark(i), waitAtGate, player)
	}
	return scripts, nil
}

// awaitGrid returns once the screen shows every pane's mark where it belongs.
func awaitGrid(t *trial, mark func(int) string) error {
	for {
		err := t.term.drain(settleTime)
		screen := t.term.screen()
		if err == nil && isGrid(screen, mark) {
			return nil
		}
		if err != nil {
			lines := make([]string, len(screen))
			for y, row := range screen {
				lines[y] = row.String()
			}
			return fmt.Errorf("the panes do not fill the screen as a grid: %w\n%s", err, strings.Join(lines, "\n"))
		}
	}
}

// isGrid wants one mark, which is at a pane's corner, near the corner of each
// ninth of the screen. The slack is for borders and title bars.
func isGrid(screen []vt.Row, mark func(int) string) bool {
	const width, height, slack = cols / gridSide, rows / gridSide, 4
	filled := map[[2]int]bool{}
	for i := range agentCount {
		for y, row := range screen {
			x := slices.IndexFunc(row.Cells, func(c vt.Cell) bool { return string(c.Rune) == mark(i) })
			if x >= 0 && (x+slack)%width <= 2*slack && (y+slack)%height <= 2*slack {
				filled[[2]int{(x + slack) / width, (y + slack) / height}] = true
			}
		}
	}
	return len(filled) == agentCount
}
