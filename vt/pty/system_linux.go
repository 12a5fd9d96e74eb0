package pty

import (
	"os"

	"golang.org/x/sys/unix"
)

const (
	getTermios  = unix.TCGETS
	setTermios  = unix.TCSETS
	countUnread = unix.TIOCINQ
)

// memoryFile is on no disk, so a full one cannot fault a write to its mapping.
func memoryFile(string) (*os.File, error) {
	fd, err := unix.MemfdCreate("screen", unix.MFD_CLOEXEC)
	return os.NewFile(uintptr(fd), "screen"), err
}
