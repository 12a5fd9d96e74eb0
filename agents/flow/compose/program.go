package compose

import (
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
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	cmd := exec.CommandContext(ctx, c.argv[0], slices.Concat(c.argv[1:], args)...)
	// In a session of its own, a second Ctrl+C cannot cut a teardown short.
	cmd.Env, cmd.Dir, cmd.SysProcAttr, cmd.WaitDelay = c.env, "/", &syscall.SysProcAttr{Setsid: true}, time.Second
	// The plugin is docker's child, and must not go on starting containers behind a teardown.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	output, err := cmd.CombinedOutput()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	said := c.env.Conceal(string(output))
	said = strings.TrimSpace(vt.PlainLines(said[max(len(said)-keptOutput, 0):]))
	return fmt.Errorf("docker compose: %w: %s", cmp.Or(context.Cause(ctx), err), cmp.Or(said, "no output"))
}
