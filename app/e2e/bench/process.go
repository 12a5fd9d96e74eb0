package main

import (
	"bytes"
	"fmt"
	"os"
	"slices"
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

// procField returns what follows a name and its colon, or nothing.
func procField(path, name string) string {
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// ownProcesses are the multiplexer's server and client. The file that they run
// tells them from the panes' programs.
func (t *trial) ownProcesses() []int {
	program, err := os.Stat(t.mux.argv()[0])
	t.check(err)
	pids, err := descendants()
	t.check(err)
	pids = slices.DeleteFunc(pids, func(pid int) bool {
		exe, err := os.Stat(procFile(pid, "exe"))
		return err != nil || !os.SameFile(exe, program)
	})
	if len(pids) < 2 {
		t.failf("found no server and client that run this binary; is it a wrapper, or was it rebuilt?")
	}
	return pids
}

// cpuDuring returns the milliseconds of CPU that the multiplexer spends while work
// runs. It reads each process's CPU clock, since /proc counts only in 10 ms ticks.
func (t *trial) cpuDuring(work func()) float64 {
	pids := t.ownProcesses()
	spent := func() (total time.Duration) {
		for _, pid := range pids {
			var clock unix.Timespec
			// The clock's id is made as clock_getcpuclockid(3) makes it.
			if err := unix.ClockGettime(int32(^pid<<3|2), &clock); err != nil {
				t.failf("the CPU clock of process %d: %w", pid, err)
			}
			total += time.Duration(clock.Nano())
		}
		return total
	}
	before := spent()
	work()
	return millis(spent() - before)
}

// mebibytes is the multiplexer's PSS, which counts a page once however many of
// its processes map it.
func (t *trial) mebibytes() (total float64) {
	for _, pid := range t.ownProcesses() {
		var kibibytes float64
		if _, err := fmt.Sscan(procField(procFile(pid, "smaps_rollup"), "Pss"), &kibibytes); err != nil {
			t.failf("the PSS of process %d: %w", pid, err)
		}
		total += kibibytes / 1024
	}
	return total
}
