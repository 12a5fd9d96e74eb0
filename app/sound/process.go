package sound

import (
	"context"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"ggboss/config"
)

// tether becomes the player, and leaves behind a shell that waits on a pipe from this
// process. However this process ends, the kernel closes the pipe, and that shell
// removes the file in $1 and kills the group. Linux's parent-death signal would not
// do: macOS lacks it.
const tether = `litter=$1; shift
{ read -r _ <&3; [ -z "$litter" ] || command -p rm -f -- "$litter"; kill -s KILL 0; } >/dev/null 2>&1 &
exec "$@" 3<&-`

// run runs a player until it or ctx ends. litter is a file that must not outlast it, or "".
func run(ctx context.Context, env config.Environment, argv []string, litter string, output io.Writer) error {
	watched, held, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _, _ = watched.Close(), held.Close() }()
	cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", tether, "ggboss-sound", litter}, argv...)...)
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = env, "/", output, output, []*os.File{watched}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // a group of its own, and no terminal to take keys from
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second // a player's own child may hold its output open
	return cmd.Run()
}

// installed returns a command line with its program's path, or nil.
func installed(env config.Environment, argv []string) []string {
	path, err := env.LookPath(argv[0], "/")
	if err != nil {
		return nil
	}
	return append([]string{path}, argv[1:]...)
}
