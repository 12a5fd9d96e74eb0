package compose

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"time"
)

const (
	pollEvery = 200 * time.Millisecond
	// holdTime is how long a connection must stay open to count.
	holdTime = 250 * time.Millisecond
)

// awaitReady waits for the database's port, and then for every service's own health check.
// The checks are run from here, since Docker's first one may be 30 seconds away.
func awaitReady(ctx context.Context, cli compose, r record, p *project, c Config, port int) error {
	limit := time.Duration(c.ReadyTimeoutMs) * time.Millisecond
	waiting, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	await := func(service string, probe func() error) error {
		var last error
		for {
			err := probe()
			if err == nil {
				return nil
			}
			if last == nil || waiting.Err() == nil {
				last = err
			}
			select {
			case <-time.After(pollEvery):
			case <-waiting.Done():
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				return fmt.Errorf("the service %s is not ready after %s (compose.readyTimeoutMs): %w", service, limit, last)
			}
		}
	}
	if err := await(c.DBService, func() error { return listens(port) }); err != nil {
		return err
	}
	for _, name := range p.serviceNames() {
		check := healthCheck(p.Services[name])
		guessed := check == nil && name == c.DBService && c.DBContainerPort == 5432
		if guessed {
			check = []string{"pg_isready"} // PostgreSQL listens while it still refuses sessions
		} else if check == nil {
			continue
		}
		err := await(name, func() error {
			err := cli.run(waiting, limit, append(r.args("exec", "-T", name), check...)...)
			if exit, ok := errors.AsType[*exec.ExitError](err); ok && guessed && (exit.ExitCode() == 126 || exit.ExitCode() == 127) {
				return nil // the image has no such program
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// listens tells a server from Docker's proxy, which accepts at once and hangs up if nothing is behind it.
func listens(port int) error {
	conn, err := net.DialTimeout("tcp4", address(port), time.Second)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	_ = conn.SetReadDeadline(time.Now().Add(holdTime))
	if _, err := conn.Read(make([]byte, 1)); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		return fmt.Errorf("nothing answers behind port %d: %w", port, err)
	}
	return nil
}

func healthCheck(s *service) []string {
	check := s.Health
	switch {
	case check == nil || check.Disable || len(check.Test) < 2:
		return nil
	case check.Test[0] == "CMD-SHELL":
		return []string{"/bin/sh", "-c", unescaped(check.Test[1])}
	}
	var argv []string
	for _, word := range check.Test[1:] {
		argv = append(argv, unescaped(word))
	}
	return argv
}
