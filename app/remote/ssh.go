package remote

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"ggboss/agents"
	"ggboss/app/wire"
	"ggboss/config"
	"ggboss/vt/keeper"
)

const (
	loginTime = 30 * time.Second
	// maxChatter is how much a login may print, in bytes.
	maxChatter = 1 << 20
	// notFound is a shell's exit status for a missing program.
	notFound = 127
)

// guestTeam names the team that a host keeps for one of this machine's.
func guestTeam(place config.Team) string {
	machine, _ := os.Hostname() // the name is only less telling without it
	short, _, _ := strings.Cut(machine, ".")
	return fmt.Sprintf("for-%.12s-%.4x", config.NameFrom(short), sha256.Sum256([]byte(machine+"\x00"+place.Path())))
}

// sshArgs has nothing in its command that a user or an agent wrote. The login shell
// gives agents the user's PATH and keys, and sh does the rest alike for bash, zsh and fish.
// A link uses the user's control master but never becomes one, or its end would end the others.
func sshArgs(host, team string) []string {
	bridge := `exec $SHELL -l -c 'exec /bin/sh -c "PATH=\$PATH:\$HOME/.local/bin:\$HOME/go/bin; exec ggboss ` + wire.BridgeCommand + " " + team + `"'`
	return []string{"-T", "-o", "BatchMode=yes", "-o", "ClearAllForwardings=yes", "-o", "RemoteCommand=none", "-o", "ControlMaster=no", "--", host, bridge}
}

// tunnel is a running ssh.
type tunnel struct {
	*wire.Conn
	cmd    *exec.Cmd
	stderr agents.Tail
}

// dial returns once the host's server is on the line. Ending ctx ends ssh.
func dial(ctx context.Context, env config.Environment, host, team string) (*tunnel, error) {
	ssh, err := env.LookPath("ssh", "/")
	if err != nil {
		return nil, fmt.Errorf("%w; install OpenSSH", err)
	}
	ours, theirs, err := keeper.Stream()
	if err != nil {
		return nil, err
	}
	t := &tunnel{Conn: wire.NewConn(ours), cmd: exec.CommandContext(ctx, ssh, sshArgs(host, team)...)}
	t.cmd.Dir, t.cmd.Env, t.cmd.Stdin, t.cmd.Stdout, t.cmd.Stderr = "/", env, theirs, theirs, &t.stderr
	t.cmd.SysProcAttr, t.cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, 100*time.Millisecond // a control master keeps its stderr
	if err := errors.Join(t.cmd.Start(), theirs.Close()); err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	_ = t.SetReadDeadline(time.Now().Add(loginTime))
	if err = t.SkipTo(wire.Greeting, maxChatter); err == nil {
		return t, nil
	}
	if t.hangUp(); t.cmd.ProcessState.ExitCode() == notFound {
		return nil, fmt.Errorf("%s has no ggboss; install it there, on the login shell's PATH or in ~/.local/bin", host)
	}
	said := strings.Split(t.stderr.String(), "\n")
	return nil, fmt.Errorf("%s; see that ssh %s true works with no prompt", strings.TrimSuffix(cmp.Or(said[len(said)-1], err.Error()), "."), host)
}

func (t *tunnel) hangUp() {
	const grace = 500 * time.Millisecond
	_ = t.Close()
	defer time.AfterFunc(grace, func() { _ = t.cmd.Process.Kill() }).Stop()
	_ = t.cmd.Wait() // whoever cares reads its state
}
