package scheduler

import (
	"context"
	"fmt"
	"syscall"
	"time"

	"ggboss/agents"
	"ggboss/agents/evidence"
)

// examineWithRoom waits out a full disk, which would fail the snapshot and the checks of work that is sound.
func (s *Scheduler) examineWithRoom(ctx context.Context, worker agents.Spec, examine func() *evidence.Evidence) *evidence.Evidence {
	for {
		if dir := s.fullFolder(worker); dir != "" {
			s.problem(fmt.Errorf("the disk of %s is full, so %s's turn cannot be checked; ggboss tries again until it can", dir, worker.Name))
		}
		for s.fullFolder(worker) != "" && ctx.Err() == nil {
			time.Sleep(retryTime)
		}
		seen := examine()
		if ctx.Err() != nil || seen.NoDiff == "" || s.fullFolder(worker) == "" {
			return seen
		}
	}
}

// fullFolder returns the team's folder or the worker's, if its disk is full, and otherwise "".
func (s *Scheduler) fullFolder(worker agents.Spec) string {
	switch {
	case isFull(s.team.Place.Path()):
		return s.team.Place.Path()
	case worker.Host == "" && isFull(worker.Dir):
		return worker.Dir
	}
	return ""
}

// isFull is false for a file system that tells no size.
func isFull(dir string) bool {
	const fewBlocks = 32
	var disk syscall.Statfs_t
	return syscall.Statfs(dir, &disk) == nil && disk.Blocks > 0 && disk.Bavail < fewBlocks
}
