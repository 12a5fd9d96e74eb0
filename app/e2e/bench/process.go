package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// descendants lists all that this process started, daemons too: see adoptOrphans.
func descendants() ([]int, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	children := map[string][]int{}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// A process may end meanwhile, and its name may hold spaces and brackets.
		stat, _ := os.ReadFile(procFile(pid, "stat"))
		if fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(fields) > 1 {
			children[fields[1]] = append(children[fields[1]], pid)
		}
	}
	found := []int{os.Getpid()}
	for i := 0; i < len(found); i++ {
		found = append(found, children[strconv.Itoa(found[i])]...)
	}
	return found[1:], nil
}

func procFile(pid int, name string) string { return fmt.Sprintf("/proc/%d/%s", pid, name) }

func killDescendants() error {
	for end := time.Now().Add(stopTime); ; time.Sleep(2 * time.Millisecond) {
		pids, err := descendants()
		if err != nil || len(pids) == 0 {
			return err
		}
		if time.Now().After(end) {
			return fmt.Errorf("the processes %v would not end", pids)
		}
		for _, pid := range pids {
			// Either may fail for a process that has just gone, or is not yet our child.
			_ = unix.Kill(pid, unix.SIGKILL)
			_, _ = unix.Wait4(pid, nil, unix.WNOHANG, nil)
		}
	}
}

// processes are a multiplexer's own: its server and its client.
type processes []int

// ownProcesses tells them from the panes' programs by the file that they run.
func (t *trial) ownProcesses() (processes, error) {
	program, err := os.Stat(t.mux.argv(nil)[0])
	if err != nil {
		return nil, err
	}
	pids, err := descendants()
	if err != nil {
		return nil, err
	}
	var own processes
	for _, pid := range pids {
		if exe, err := os.Stat(procFile(pid, "exe")); err == nil && os.SameFile(exe, program) {
			own = append(own, pid)
		}
	}
	if len(own) < 2 {
		return nil, errors.New("found no server and client that run the given binary; is it a wrapper, or was it rebuilt?")
	}
	return own, nil
}

// cpuDuring returns the CPU time that the multiplexer spends while work runs.
func (t *trial) cpuDuring(work func() error) (time.Duration, error) {
	own, err := t.ownProcesses()
	if err != nil {
		return 0, err
	}
	before, err := own.cpu()
	if err != nil {
		return 0, err
	}
	if err := work(); err != nil {
		return 0, err
	}
	after, err := own.cpu()
	return after - before, err
}

// cpu reads each process's CPU clock, since /proc counts only in 10 ms ticks.
func (p processes) cpu() (time.Duration, error) {
	var total time.Duration
	for _, pid := range p {
		var spent unix.Timespec
		// The clock's id is made as clock_getcpuclockid(3) makes it.
		if err := unix.ClockGettime(int32(^pid<<3|2), &spent); err != nil {
			return 0, fmt.Errorf("the CPU clock of process %d: %w", pid, err)
		}
		total += time.Duration(spent.Nano())
	}
	return total, nil
}

// mebibytes is the multiplexer's PSS, which counts a page once however many of
// its processes share it.
func (t *trial) mebibytes() (float64, error) {
	own, err := t.ownProcesses()
	if err != nil {
		return 0, err
	}
	var total float64
	for _, pid := range own {
		rollup, err := os.ReadFile(procFile(pid, "smaps_rollup"))
		if err != nil {
			return 0, err
		}
		var kibibytes float64
		_, line, _ := strings.Cut(string(rollup), "\nPss:")
		if _, err := fmt.Sscan(line, &kibibytes); err != nil {
			return 0, fmt.Errorf("the PSS of process %d: %w", pid, err)
		}
		total += kibibytes / 1024
	}
	return total, nil
}
