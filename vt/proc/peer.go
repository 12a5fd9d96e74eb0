package proc

import (
	"slices"
	"syscall"

	"ggboss/config"
)

// Inherited returns a variable of the process at the other end of a unix socket, or of its nearest
// ancestor that has it. So it finds one that was dropped on the way. Only a process
// whose environment also has the NAME=VALUE in mark counts.
func Inherited(socket syscall.Conn, name, mark string) string {
	pid := 0
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { pid = peer(int(fd)) }) // a closed socket has no peer
	}
	for ; pid > 1; pid = inspect(pid).parent {
		if env := config.Environment(environment(pid)); env.Get(name) != "" && slices.Contains(env, mark) {
			return env.Get(name)
		}
	}
	return ""
}
