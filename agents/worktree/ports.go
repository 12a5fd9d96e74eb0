package worktree

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/gofrs/flock"
)

// PortsEach is how many ports a worktree gets. They lie below those that the system hands out by itself.
const PortsEach, firstPort, portBlocks = 10, 20000, 1000

// TakePorts gives the worktree a block of ports, from Port on, that is free and that no other of the home has.
// A link in the home holds the block for as long as the folder is there.
func (t *Tree) TakePorts() error {
	if t.Port != 0 {
		return nil
	}
	folder := t.repo.home.Path("ports")
	lock := flock.New(filepath.Join(folder, "lock"), flock.SetPermissions(0o600))
	defer func() { _ = lock.Close() }()
	if err := errors.Join(os.MkdirAll(folder, 0o700), lock.Lock()); err != nil {
		return err
	}
	start := int(crc32.ChecksumIEEE([]byte(t.Dir)) % portBlocks) // so that other homes begin elsewhere
	for n := range portBlocks {
		port := firstPort + (start+n)%portBlocks*PortsEach
		if _, err := os.Stat(t.portsLink(port)); err == nil || !arePortsFree(port) {
			continue
		}
		_ = os.Remove(t.portsLink(port)) // of a folder that is gone
		t.Port = port
		return errors.Join(os.Symlink(t.Dir, t.portsLink(port)), t.writeRecord())
	}
	return fmt.Errorf("no %d ports in a row are free from %d on", PortsEach, firstPort)
}

func (t *Tree) portsLink(port int) string { return t.repo.home.Path("ports", strconv.Itoa(port)) }

func (t *Tree) releasePorts() {
	if holder, _ := os.Readlink(t.portsLink(t.Port)); holder == t.Dir {
		_ = os.Remove(t.portsLink(t.Port)) // the next to want them would
	}
}

// arePortsFree binds each for a moment, and listens on none.
func arePortsFree(first int) bool {
	syscall.ForkLock.RLock() // or a program that is just being started would hold the socket
	defer syscall.ForkLock.RUnlock()
	for port := first; port < first+PortsEach; port++ {
		socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
		if err == nil {
			err = errors.Join(syscall.Bind(socket, &syscall.SockaddrInet4{Port: port}), syscall.Close(socket))
		}
		if errors.Is(err, syscall.EADDRINUSE) {
			return false
		}
	}
	return true
}
