package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func list() ([]process, error) {
	entries, err := os.ReadDir("/proc")
	var all []process
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			all = append(all, inspect(pid))
		}
	}
	return all, err
}

func inspect(pid int) process {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The name, in brackets, may hold anything. Then: state, parent, group, session, and later the start.
	const startField, tick = 20, 10 * time.Millisecond
	fields := strings.SplitN(string(stat[bytes.LastIndexByte(stat, ')')+1:]), " ", startField+2)
	if len(fields) <= startField {
		return process{pid: pid, dead: true}
	}
	p := process{pid: pid, stopped: fields[1] == "T" || fields[1] == "t", dead: fields[1] == "Z" || fields[1] == "X"}
	p.parent, _ = strconv.Atoi(fields[2])
	p.session, _ = strconv.Atoi(fields[4])
	ticks, _ := strconv.Atoi(fields[startField])
	p.started = time.Duration(ticks) * tick
	return p
}

// sinceOrigin is the time since boot.
func sinceOrigin() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &now) // every kernel that Go runs on has this clock
	return time.Duration(now.Nano())
}

func environment(pid int) []string {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ") // another user's is unreadable, and not ours
	return strings.Split(string(data), "\x00")
}

func peer(fd int) int {
	if credentials, err := syscall.GetsockoptUcred(fd, syscall.SOL_SOCKET, syscall.SO_PEERCRED); err == nil {
		return int(credentials.Pid)
	}
	return 0
}
