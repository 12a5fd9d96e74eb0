package proc

import (
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Process states, from sys/proc.h.
const (
	stateStopped = 4
	stateZombie  = 5
)

func list() ([]process, error) {
	infos, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	all := make([]process, len(infos))
	for i := range infos {
		all[i] = describe(&infos[i])
	}
	return all, err
}

func inspect(pid int) process {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{pid: pid, dead: true}
	}
	return describe(info)
}

func describe(info *unix.KinfoProc) process {
	p := process{
		pid: int(info.Proc.P_pid), parent: int(info.Eproc.Ppid),
		stopped: info.Proc.P_stat == stateStopped, dead: info.Proc.P_stat == stateZombie,
		started: time.Duration(info.Proc.P_starttime.Nano()),
	}
	p.session, _ = unix.Getsid(p.pid)
	return p
}

// sinceOrigin is the time since 1970.
func sinceOrigin() time.Duration { return time.Duration(time.Now().UnixNano()) }

// environment also returns the arguments, which a mark is never among.
func environment(pid int) []string {
	data, _ := unix.SysctlRaw("kern.procargs2", pid)
	return strings.Split(string(data), "\x00")
}

func peer(fd int) int {
	pid, _ := unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	return pid
}

// OpenTerminal returns nil, since macOS shows no other process's descriptors.
func OpenTerminal(int) *os.File { return nil }
