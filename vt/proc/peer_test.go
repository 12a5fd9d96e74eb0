package proc

import (
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// TestPeerHelper is the other end of the socket, when the next test runs it.
func TestPeerHelper(t *testing.T) {
	if path := os.Getenv("PEER_SOCKET"); path == "" {
		t.Skip("it is run by another test")
	} else if conn, err := net.Dial("unix", path); err == nil {
		_, _ = io.Copy(io.Discard, conn)
	}
}

func TestAVariableThatAPeerHasChangedIsFoundInItsAncestor(t *testing.T) {
	dir, err := os.MkdirTemp("", "peer") // a test's own folder may be too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(dir, "s")})
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("/bin/sh", "-c", `WHO=forged "$0" -test.run TestPeerHelper; true`, os.Args[0])
	cmd.Env = []string{"WHO=parent", "PLACE=here", "PEER_SOCKET=" + listener.Addr().String()}
	go func() {
		_ = cmd.Run()
		_ = listener.Close() // so that a helper that fails ends the wait
	}()
	conn, err := listener.AcceptUnix()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	who := func(mark string) string { return LineageOf(Peer(conn), mark).Restore(nil, "WHO").Get("WHO") }
	if here, elsewhere := who("PLACE=here"), who("PLACE=elsewhere"); here != "parent" || elsewhere != "" {
		t.Fatalf("found %q and %q", here, elsewhere)
	}
}
