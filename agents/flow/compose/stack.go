package compose

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"

	"ggboss/agents/evidence"
	"ggboss/config"
)

const (
	// upTimeout allows for pulling and building images.
	upTimeout    = 10 * time.Minute
	setupTimeout = 10 * time.Minute

	projectPrefix = "pangloss-"
	maxProject    = 60
)

// Lane is who a stack is for.
type Lane struct {
	// Root is the main checkout, which has the compose file.
	Root, Worktree, Run, ID string
	Index                   int
	Env                     config.Environment
	// Records is a folder of the run, in which live stacks are noted for Reap.
	Records string
}

// Stack is one lane's running services.
type Stack struct {
	// Env has the NAME=VALUE that the lane's commands need to reach them.
	Env []string

	ports leases
	down  func() error
}

// Up starts a lane's stack, waits until it answers and runs dbSetup. If it fails, it leaves nothing running.
func Up(ctx context.Context, c Config, lane Lane) (_ *Stack, err error) {
	c = c.WithDefaults()
	if key, err := c.Check(); err != nil {
		return nil, fmt.Errorf("compose.%s %w", key, err)
	}
	s, name := &Stack{}, projectName(lane)
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Down())
		}
	}()
	file, err := findSource(c, lane)
	if err != nil {
		return nil, err
	}
	cli, err := findCompose(ctx, lane.Env)
	if err != nil {
		return nil, err
	}
	project, err := file.load(ctx, cli, &c, name)
	if err != nil {
		return nil, err
	}
	if err := isolate(project, lane); err != nil {
		return nil, err
	}
	port, others, err := s.ports.publish(project, c, lane.Index)
	if err != nil {
		return nil, err
	}
	s.Env = slices.Concat(others, []string{"PANGLOSS_DB_PORT=" + strconv.Itoa(port)})
	if c.URLEnv != "" {
		s.Env = append(s.Env, c.URLEnv+"="+strings.ReplaceAll(c.URLTemplate, portMark, strconv.Itoa(port)))
	}
	r, err := newRecord(lane.Records, name)
	if err != nil {
		return nil, err
	}
	s.down = sync.OnceValue(func() error { return r.down(cli) })
	if err := start(ctx, cli, r, project, file.envFlags); err != nil {
		return nil, fmt.Errorf("start the stack: %w", err)
	}
	if err := awaitReady(ctx, cli, r, project, c, port); err != nil {
		return nil, err
	}
	if c.DBSetup != "" {
		ctx, cancel := context.WithTimeout(ctx, setupTimeout)
		defer cancel()
		if run := evidence.Check(ctx, c.DBSetup, lane.Worktree, slices.Concat(lane.Env, s.Env)); run.Exit != 0 {
			return nil, fmt.Errorf("dbSetup (%s) %s: %s", c.DBSetup, run.Outcome(), run.Output)
		}
	}
	return s, nil
}

// start gives Compose the config on its standard input, since the variables in it are filled in.
func start(ctx context.Context, cli compose, r record, p *project, envFlags []string) error {
	whole, err := yaml.Marshal(p)
	if err != nil {
		return err
	}
	outline, err := yaml.Marshal(p.outline())
	if err == nil {
		err = os.WriteFile(r.file(), outline, 0o600)
	}
	if err == nil {
		_, err = cli.pipe(ctx, upTimeout, whole, slices.Concat(envFlags, []string{"-p", p.Name, "-f", "-", "up", "-d"})...)
	}
	return err
}

// Down removes the stack with its volumes. It may be called twice, and on nil.
// If it fails, the stack stays on record for Reap.
func (s *Stack) Down() error {
	if s == nil {
		return nil
	}
	defer s.ports.release()
	if s.down == nil {
		return nil
	}
	return s.down()
}

// projectName has a random end, since two repositories may use one run id and long lane ids are cut.
func projectName(lane Lane) string {
	name := strings.Join(words(strings.ToLower(projectPrefix+lane.Run+"-"+lane.ID)), "-")
	end := "-" + strings.ToLower(rand.Text()[:6])
	return strings.TrimRight(name[:min(len(name), maxProject-len(end))], "-") + end
}

// words returns the runs of ASCII letters and digits.
func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') })
}
