package proc

import (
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
	stat := read(pid, "stat")
	// The name, in brackets, may hold anything. Then: state, parent, group, session, and later the start.
	const startField, tick = 20, 10 * time.Millisecond
	fields := strings.SplitN(stat[strings.LastIndexByte(stat, ')')+1:], " ", startField+2)
	if len(fields) <= startField {
		return process{pid: pid, dead: true}
	}
	p := process{pid: pid, stopped: fields[1] == "T" || fields[1] == "t", dead: fields[1] == "Z" || fields[1] == "X"}
	const kernelThread = 0x200000
	if flags, _ := strconv.Atoi(fields[7]); flags&kernelThread != 0 { // it is in no tree, and half of the list
		return process{pid: pid, dead: true}
	}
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
	return strings.Split(read(pid, "environ"), "\x00") // another user's is unreadable, and not ours
}

// read returns a process's file, or nothing. Each command pays for several, and os.ReadFile adds calls for the poller.
func read(pid int, name string) (text string) {
	fd, err := unix.Open("/proc/"+strconv.Itoa(pid)+"/"+name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer func() { _ = unix.Close(fd) }()
	var piece [8 << 10]byte
	for {
		n, _ := unix.Read(fd, piece[:])
		if n <= 0 {
			return text
		}
		text += string(piece[:n])
	}
}

func peer(fd int) int {
	if credentials, err := syscall.GetsockoptUcred(fd, syscall.SOL_SOCKET, syscall.SO_PEERCRED); err == nil {
		return int(credentials.Pid)
	}
	return 0
}

// OpenTerminal opens anew the pty that is a process's standard input and output. It returns nil if there is
// none, or if it is another user's, as after su.
func OpenTerminal(pid int) *os.File {
	const ptyMajor = 136
	input := "/proc/" + strconv.Itoa(pid) + "/fd/0"
	var in, out unix.Stat_t
	if unix.Stat(input, &in) != nil || unix.Stat("/proc/"+strconv.Itoa(pid)+"/fd/1", &out) != nil {
		return nil
	}
	if in.Mode&unix.S_IFMT != unix.S_IFCHR || unix.Major(in.Rdev) != ptyMajor || in.Rdev != out.Rdev || in.Dev != out.Dev {
		return nil
	}
	terminal, _ := os.OpenFile(input, os.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK, 0)
	return terminal
}
