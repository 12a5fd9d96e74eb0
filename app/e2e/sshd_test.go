package e2e

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

// network is a port on loopback with a real sshd behind it, started for each connection as inetd would.
type network struct {
	sshd []string

	mu    sync.Mutex
	down  bool
	wires []*cable
}

// cable is one connection. A dead one carries nothing, and tells neither end.
type cable struct {
	net.Conn
	dead chan struct{}
}

func (c *cable) alive() bool {
	select {
	case <-c.dead:
		return false
	default:
		return true
	}
}

func (c *cable) Write(p []byte) (int, error) {
	if !c.alive() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func (c *cable) Read(p []byte) (int, error) {
	for {
		if n, err := c.Conn.Read(p); err != nil || c.alive() {
			return n, err
		}
	}
}

// reach makes far, a user with a home of their own, the host that the session's ssh knows as box.
func (s *session) reach(far *session) *network {
	s.Helper()
	sshd, noServer := exec.LookPath("/usr/sbin/sshd")
	ssh, noClient := exec.LookPath("ssh")
	if missing := cmp.Or(noServer, noClient); missing != nil {
		s.Skipf("this needs OpenSSH: %v", missing)
	}
	_ = os.MkdirAll("/run/sshd", 0o755) // only an sshd of root's needs it
	keys := s.path("../ssh")
	s.must(os.MkdirAll(keys, 0o700))
	for _, name := range []string{"host", "user"} {
		s.must(exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(keys, name)).Run())
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	s.write(keys+"/sshd_config", fmt.Sprintf("HostKey %s/host\nAuthorizedKeysFile %[1]s/user.pub\nStrictModes no\nUsePAM no\nPasswordAuthentication no\nPermitUserRC no\nSetEnv HOME=%s SHELL=/bin/sh\n", keys, far.env.Get("HOME")))
	s.write(keys+"/known_hosts", "box "+s.read(keys+"/host.pub"))
	s.write(keys+"/config", fmt.Sprintf("Host box\nHostKeyAlias box\nHost *\nHostName 127.0.0.1\nPort %s\nIdentityFile %s/user\nIdentitiesOnly yes\nUserKnownHostsFile %[2]s/known_hosts\n", port, keys))
	// ssh finds its configuration by the account's home, not by $HOME.
	s.shell(fmt.Sprintf(`mkdir -p %[1]s/bin; echo '#!/bin/sh
exec %s -F %[1]s/config "$@"' >%[1]s/bin/ssh`, keys, ssh))
	s.must(os.Chmod(keys+"/bin/ssh", 0o755))
	s.env = s.env.With("PATH", keys+"/bin:"+s.env.Get("PATH"))
	profile := "echo Welcome to the box.\n"
	for _, entry := range far.env {
		profile += "export '" + entry + "'\n"
	}
	far.write("../home/.profile", profile)

	n := &network{sshd: []string{sshd, "-i", "-q", "-f", keys + "/sshd_config"}}
	var serving sync.WaitGroup
	serving.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			serving.Go(func() { n.serve(&cable{conn, make(chan struct{})}) })
		}
	})
	s.Cleanup(func() {
		n.mend()
		s.end()
		_ = listener.Close()
		n.cut()
		serving.Wait()
	})
	return n
}

func (n *network) serve(c *cable) {
	defer func() { _ = c.Close() }()
	n.mu.Lock()
	down := n.down
	n.wires = append(n.wires, c)
	n.mu.Unlock()
	cmd := exec.Command(n.sshd[0], n.sshd[1:]...)
	input, err := cmd.StdinPipe()
	if cmd.Stdout = c; down || err != nil || cmd.Start() != nil {
		return
	}
	go func() {
		_, _ = io.Copy(input, c)
		_ = input.Close()
	}()
	_ = cmd.Wait() // the tests see what comes of it
}

func (n *network) each(down bool, do func(*cable)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.down = down
	for _, c := range n.wires {
		do(c)
	}
}

// cut closes every connection, and turns new ones away.
func (n *network) cut() { n.each(true, func(c *cable) { _ = c.Close() }) }

// stall is a cut that neither end hears of.
func (n *network) stall() { n.each(true, func(c *cable) { close(c.dead) }) }

func (n *network) mend() { n.each(false, func(*cable) {}) }
