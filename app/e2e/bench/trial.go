package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const stopTime = 10 * time.Second

// bench is one run. Its root holds the corpus and, beside it, each trial's home.
type bench struct {
	options
	root    string
	muxes   []mux
	results results
}

// runSuite swaps who goes first each round. It gives up at the first failure and
// keeps nothing, since medians of unequal rounds would not compare.
func (b *bench) runSuite(ctx context.Context, s suite) error {
	order, taken := slices.Clone(b.muxes), results{}
	for range b.Rounds {
		for _, measure := range s.trials {
			for _, m := range order {
				got, err := b.runTrial(ctx, m, measure)
				if err != nil {
					return fmt.Errorf("%s on %s: %w", s.name, m.name(), err)
				}
				taken.add(m.name(), got)
			}
		}
		slices.Reverse(order)
	}
	for name, got := range taken {
		b.results.add(name, got)
	}
	return nil
}

func (b *bench) runTrial(ctx context.Context, m mux, measure func(*trial) error) (samples, error) {
	home, err := os.MkdirTemp(b.root, "t")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, b.Deadline)
	defer cancel()
	t := &trial{ctx: ctx, mux: m, home: home, recordings: b.Recordings, samples: samples{}}
	err = measure(t)
	return t.samples, errors.Join(err, t.close())
}

// trial is the life of one fresh server. All that it waits for ends with ctx.
type trial struct {
	ctx        context.Context
	mux        mux
	home       string
	recordings string
	term       *terminal
	gate       *os.File
	samples    samples
}

func (t *trial) record(metric string, value float64) {
	t.samples[metric] = append(t.samples[metric], value)
}

// command runs the multiplexer in an environment made from nothing, so that it
// can find neither the user's configuration nor the user's servers.
func (t *trial) command(args ...string) *exec.Cmd {
	argv := t.mux.argv(args)
	cmd := exec.CommandContext(t.ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.WaitDelay = t.home, time.Second
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.home, "TMPDIR=" + t.home, "GGBOSS_HOME=" + t.home,
		"TERM=xterm-256color", "COLORTERM=truecolor", "LANG=C.UTF-8", "SHELL=/bin/sh",
	}
	return cmd
}

func (t *trial) run(args ...string) (string, error) { return output(t.command(args...)) }

func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%.120s: %w: %.300s", strings.Join(cmd.Args, " "), err, bytes.TrimSpace(out))
	}
	return string(out), nil
}

// attach starts a server with a pane for each shell script, and a client.
func (t *trial) attach(l layout, scripts []string) error {
	setup, attach := t.mux.start(l, scripts)
	for _, args := range setup {
		if _, err := t.run(args...); err != nil {
			return err
		}
	}
	var err error
	t.term, err = openTerminal(t.ctx, t.command(attach...))
	return err
}

// show returns once the first pane, alone on the screen, has drawn readyMark.
func (t *trial) show(scripts ...string) error {
	if err := t.attach(zoomed, scripts); err != nil {
		return err
	}
	_, err := t.term.await("", readyMark)
	return err
}

// checkPanes fails unless every pane holds the mark and that many lines of text.
// Capturing costs the server CPU and memory, so it comes after measuring.
func (t *trial) checkPanes(count int, mark string, lines int) error {
	for i := range count {
		text, err := t.run(t.mux.capture(i, true)...)
		if err != nil {
			return err
		}
		kept := strings.Count(strings.TrimSpace(text), "\n")
		if !strings.Contains(text, mark) || kept < lines {
			return fmt.Errorf("pane %d should hold %d lines and %s, but holds %d lines ending in %q", i, lines, mark, kept, tail(text))
		}
	}
	return nil
}

func (t *trial) close() error {
	if t.term != nil {
		t.term.close()
	}
	if t.gate != nil {
		_ = t.gate.Close()
	}
	var cancel context.CancelFunc
	t.ctx, cancel = context.WithTimeout(context.WithoutCancel(t.ctx), stopTime)
	defer cancel()
	// The server may never have started, and whatever stays is killed next.
	_, _ = t.run(t.mux.stop()...)
	return errors.Join(killDescendants(), os.RemoveAll(t.home))
}

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func tail(text string) string { return text[max(0, len(text)-160):] }
