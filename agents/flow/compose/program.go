package compose

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"ggboss/config"
	"ggboss/vt"
)

const keptOutput = 2000

// compose is the Compose command line.
type compose struct {
	argv []string
	env  config.Environment
}

// findCompose prefers Docker's plugin to the program that stands alone.
func findCompose(ctx context.Context, env config.Environment) (compose, error) {
	docker, _ := env.LookPath("docker", "/")
	alone, _ := env.LookPath("docker-compose", "/")
	plugin := compose{[]string{docker, "compose"}, env}
	switch {
	case docker != "" && (alone == "" || plugin.run(ctx, 10*time.Second, "version") == nil):
		return plugin, nil
	case alone != "":
		return compose{[]string{alone}, env}, nil
	}
	return compose{}, errors.New("the manifest's compose block needs Docker Compose, and docker is not on the PATH")
}

func (c compose) run(ctx context.Context, limit time.Duration, args ...string) error {
	_, err := c.pipe(ctx, limit, nil, args...)
	return err
}

// pipe returns the standard output. An error has only the other, since that one may be a config with its secrets.
func (c compose) pipe(ctx context.Context, limit time.Duration, input []byte, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	cmd := exec.CommandContext(ctx, c.argv[0], slices.Concat(c.argv[1:], args)...)
	// In a session of its own, a second Ctrl+C cannot cut a teardown short.
	cmd.Env, cmd.Dir, cmd.SysProcAttr, cmd.WaitDelay = c.env, "/", &syscall.SysProcAttr{Setsid: true}, time.Second
	// The plugin is docker's child, and must not go on starting containers behind a teardown.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	var complaint strings.Builder
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &complaint
	output, err := cmd.Output()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return output, nil
	}
	said := c.env.Conceal(complaint.String())
	said = strings.TrimSpace(vt.PlainLines(said[max(len(said)-keptOutput, 0):]))
	return nil, fmt.Errorf("docker compose: %w: %s", cmp.Or(context.Cause(ctx), err), cmp.Or(said, "no output"))
}
