package pty

import (
	"os"

	"golang.org/x/sys/unix"
)

const (
	getTermios  = unix.TIOCGETA
	setTermios  = unix.TIOCSETA
	countUnread = 0x4004667f // FIONREAD
)

// memoryFile is an ordinary file, since shared memory with a descriptor takes cgo here.
func memoryFile(dir string) (*os.File, error) { return Nameless(dir) }
