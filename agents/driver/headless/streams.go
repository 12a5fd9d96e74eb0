package headless

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"

	"ggboss/vt/keeper"
)

// streams are our ends of a headless CLI's standard streams. Input and output are
// one socket, since a socket can be read without taking anything from it.
type streams struct {
	socket, complaints *os.File
}

func startStreams(slot keeper.Slot, cmd *exec.Cmd) (child *keeper.Child, s streams, err error) {
	var theirs, stderr *os.File
	if s.socket, theirs, err = keeper.Stream(); err == nil {
		s.complaints, stderr, err = os.Pipe()
	}
	if err == nil {
		stderr.Fd() // makes it block, as programs expect
		child, err = slot.Run(cmd, [3]*os.File{theirs, theirs, stderr}, false, s.socket, s.complaints)
	}
	if _, _ = theirs.Close(), stderr.Close(); err != nil {
		s.close()
	}
	return child, s, err
}

func (s streams) close() { _, _ = s.socket.Close(), s.complaints.Close() }

// peeker takes bytes from a socket only at the next read, when they have been
// acted on. So what a killed server had not finished with, the next one gets.
type peeker struct {
	socket *os.File
	seen   int
}

func (p *peeker) Read(buffer []byte) (n int, err error) {
	for p.seen > 0 {
		if n, err = p.socket.Read(buffer[:min(p.seen, len(buffer))]); err != nil {
			return 0, io.EOF
		}
		p.seen -= n
	}
	raw, _ := p.socket.SyscallConn() // fails only on a nil file
	closed := raw.Read(func(fd uintptr) bool {
		n, _, err = syscall.Recvfrom(int(fd), buffer, syscall.MSG_PEEK)
		return !errors.Is(err, syscall.EAGAIN) && !errors.Is(err, syscall.EINTR)
	})
	if closed != nil || n <= 0 {
		return 0, io.EOF
	}
	p.seen = n
	return n, nil
}
