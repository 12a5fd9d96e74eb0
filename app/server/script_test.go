package server

import (
	"io"
	"net"
	"testing"
	"time"

	"ggboss/app/wire"
)

type watchedConn struct {
	net.Conn
	deadline time.Time
}

func (c *watchedConn) SetWriteDeadline(at time.Time) error {
	c.deadline = at
	return c.Conn.SetWriteDeadline(at)
}

func TestALineOfProgressLeavesNoDeadlineForTheWorkspace(t *testing.T) {
	ours, theirs := net.Pipe()
	defer func() { _ = ours.Close() }()
	go func() { _, _ = io.Copy(io.Discard, theirs) }()
	conn := &watchedConn{Conn: ours}
	newScript(wire.NewConn(conn), false).progress("a remark")
	if !conn.deadline.IsZero() {
		t.Errorf("writes fail from %v on", conn.deadline)
	}
}
