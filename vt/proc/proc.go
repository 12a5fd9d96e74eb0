// Package proc stops, continues and ends whole process trees. Agent CLIs run
// their tools in sessions of their own, so signalling a group is not enough.
package proc

import (
	"context"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"
)

const (
	pollInterval = time.Millisecond
	// politeStop is how long SIGTSTP gets. The kernel discards it in an orphaned
	// group, which a pane's own program always leads.
	politeStop = 10 * time.Millisecond
	politeEnd  = 2 * time.Second
)

// Tree is a child and all that it started.
type Tree struct {
	// Root is the child's pid, or 0 once it has been reaped and the pid may be another's.
	Root int
	// Mark is a NAME=VALUE that only this tree has in its environment. It finds
	// the processes that have left their parents behind.
	Mark string
	// Session is one that the child has led. It finds them where the system hides their environment, as macOS does for its own programs.
	Session int
}

type process struct {
	pid, parent, session int
	stopped, dead        bool
	// started is on the scale of sinceOrigin.
	started time.Duration
}

// members lists the living processes of the trees, parents first.
func members(trees ...Tree) ([]process, error) {
	all, err := list()
	if err != nil {
		return nil, fmt.Errorf("list processes: %w", err)
	}
	roots, sessions, marks := map[int]bool{}, map[int]bool{}, map[string]bool{}
	for _, tree := range trees {
		roots[tree.Root], sessions[tree.Session], marks[tree.Mark] = true, tree.Session != 0, true
	}
	marked := func(entry string) bool { return entry != "" && marks[entry] }
	all = slices.DeleteFunc(all, func(p process) bool { return p.dead || p.pid <= 1 || p.pid == os.Getpid() })
	inTree, parents := map[int]bool{}, map[int]int{}
	for _, p := range all {
		inTree[p.pid] = roots[p.pid] || sessions[p.session] || slices.ContainsFunc(environment(p.pid), marked)
		parents[p.pid] = p.parent
	}
	for grew := true; grew; {
		grew = false
		for _, p := range all {
			if !inTree[p.pid] && (inTree[p.parent] || inTree[p.session]) {
				inTree[p.pid], grew = true, true
			}
		}
	}
	depth := func(p process) (n int) {
		for pid := p.parent; inTree[pid] && n < len(all); pid = parents[pid] {
			n++
		}
		return n
	}
	all = slices.DeleteFunc(all, func(p process) bool { return !inTree[p.pid] })
	slices.SortStableFunc(all, func(a, b process) int { return depth(a) - depth(b) })
	return all, nil
}

// Suspend returns once every process of the tree is stopped.
func Suspend(ctx context.Context, tree Tree) error {
	for polite := true; ; polite = false {
		running, err := members(tree)
		running = slices.DeleteFunc(running, func(p process) bool { return p.stopped })
		if err != nil || len(running) == 0 {
			return err
		}
		// Parents stop first, so that no shell sees its job stop and takes the terminal back.
		deadline := time.Now().Add(politeStop)
		for _, p := range running {
			if polite {
				_ = syscall.Kill(p.pid, syscall.SIGTSTP) // it may have just ended
				brief, cancel := context.WithDeadline(ctx, deadline)
				_ = await(brief, p.pid, halted)
				cancel()
			}
			_ = syscall.Kill(p.pid, syscall.SIGSTOP)
			if err := await(ctx, p.pid, halted); err != nil {
				return fmt.Errorf("process %d has not stopped: %w", p.pid, err)
			}
		}
	}
}

// Continue returns once every process of the tree runs again.
func Continue(ctx context.Context, tree Tree) error {
	all, err := members(tree)
	for _, p := range slices.Backward(all) {
		_ = syscall.Kill(p.pid, syscall.SIGCONT)
		if err := await(ctx, p.pid, func(p process) bool { return !p.stopped }); err != nil {
			return fmt.Errorf("process %d has not continued: %w", p.pid, err)
		}
	}
	return err
}

// End asks the trees to exit, kills what stays, and returns once all are gone.
func End(trees ...Tree) error {
	signals := []syscall.Signal{syscall.SIGHUP, syscall.SIGTERM, syscall.SIGCONT}
	for round := 0; ; round++ {
		all, err := members(trees...)
		if err != nil || len(all) == 0 {
			return err
		}
		if round == 3 {
			return fmt.Errorf("process %d would not end", all[0].pid)
		}
		for _, p := range all {
			for _, signal := range signals {
				_ = syscall.Kill(p.pid, signal)
			}
		}
		ctx, cancel := context.WithTimeout(context.Background(), politeEnd)
		var left []Tree
		for _, p := range all {
			if await(ctx, p.pid, func(p process) bool { return p.dead }) != nil {
				left = append(left, Tree{Root: p.pid})
			}
		}
		cancel()
		for _, tree := range trees {
			if tree.Mark != "" {
				left = append(left, Tree{Mark: tree.Mark})
			}
		}
		trees, signals = left, []syscall.Signal{syscall.SIGKILL}
	}
}

func halted(p process) bool { return p.stopped || p.dead }

// await polls, since only a parent can wait for a process.
func await(ctx context.Context, pid int, reached func(process) bool) error {
	for pause := pollInterval / 8; !reached(inspect(pid)); pause = min(2*pause, 8*pollInterval) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
	return nil
}

// StartedBetween lists the living processes of a tree that began in some span of time.
func StartedBetween(tree Tree, from, to time.Time) (pids []int) {
	const tick = 10 * time.Millisecond // Linux rounds a start down to this
	all, _ := members(tree)            // with no list, none is known
	origin := time.Now().Add(-sinceOrigin())
	for _, p := range all {
		if at := origin.Add(p.started); !at.Before(from.Add(-tick)) && !at.After(to) {
			pids = append(pids, p.pid)
		}
	}
	return pids
}

// Stopped reports whether a process is stopped by a signal.
func Stopped(pid int) bool { return inspect(pid).stopped }

// Alive reports whether a process exists and has not exited.
func Alive(pid int) bool { return !inspect(pid).dead }
