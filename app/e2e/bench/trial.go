package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"
)

const trialTime, stopTime = 90 * time.Second, 10 * time.Second

// trial is the life of one fresh server. All that it waits for ends with ctx.
type trial struct {
	ctx     context.Context
	mux     mux
	home    string
	samples samples
	terminal
	gate *os.File
	err  error
}

// runTrial gives a measure a home under root, beside the corpus.
func runTrial(ctx context.Context, root string, m mux, into samples, measure func(*trial)) error {
	home, err := os.MkdirTemp(root, "t")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, trialTime)
	defer cancel()
	t := &trial{ctx: ctx, mux: m, home: home, samples: into}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		t.makeGate()
		measure(t)
	}()
	<-ended
	return errors.Join(t.err, t.close())
}

// failf ends the trial at once, as Fatalf ends a test.
func (t *trial) failf(format string, args ...any) {
	t.err = fmt.Errorf(format, args...)
	runtime.Goexit()
}

func (t *trial) check(err error) {
	if err != nil {
		t.failf("%w", err)
	}
}

func (t *trial) record(metric string, value float64) {
	t.samples[metric] = append(t.samples[metric], value)
}

// time records how many milliseconds work takes.
func (t *trial) time(metric string, work func()) {
	began := time.Now()
	work()
	t.record(metric, millis(time.Since(began)))
}

// command runs the multiplexer in an environment made from nothing, so that it
// can find neither the user's configuration nor the user's servers.
func (t *trial) command(args ...string) *exec.Cmd {
	argv := append(t.mux.argv(), args...)
	cmd := exec.CommandContext(t.ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.WaitDelay = t.home, time.Second
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.home, "TMPDIR=" + t.home, "GGBOSS_HOME=" + t.home,
		"TERM=xterm-256color", "COLORTERM=truecolor", "LANG=C.UTF-8", "SHELL=/bin/sh",
	}
	return cmd
}

func (t *trial) run(args ...string) string { return t.output(t.command(args...)) }

func (t *trial) output(cmd *exec.Cmd) string {
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.failf("%.120s: %w: %.300s", strings.Join(cmd.Args, " "), err, bytes.TrimSpace(out))
	}
	return string(out)
}

// start runs a server with a pane for each shell script, and a client. It returns
// once readyMark is on the screen.
func (t *trial) start(l layout, scripts ...string) {
	setup, attach := t.mux.start(l, scripts)
	for _, args := range setup {
		t.run(args...)
	}
	t.openTerminal(l, t.command(attach...))
	t.awaitFrom(0, readyMark)
}

// checkPane fails unless a pane holds the mark and that many lines of text.
// Capturing costs the server CPU and memory, so it comes after measuring.
func (t *trial) checkPane(pane int, mark string, lines int) {
	text := t.run(t.mux.capture(pane, lines > 0)...)
	if kept := strings.Count(strings.TrimSpace(text), "\n"); kept < lines || !strings.Contains(text, mark) {
		t.failf("pane %d should hold %d lines and %s, but holds %d lines ending in %q", pane, lines, mark, kept, tail(text))
	}
}

func (t *trial) close() error {
	t.closeTerminal()
	_ = t.gate.Close()
	var cancel context.CancelFunc
	t.ctx, cancel = context.WithTimeout(context.WithoutCancel(t.ctx), stopTime)
	defer cancel()
	// The server may never have started, and whatever stays is killed next.
	_ = t.command(t.mux.stop()...).Run()
	return errors.Join(killDescendants(), os.RemoveAll(t.home))
}

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func tail(text string) string { return text[max(0, len(text)-160):] }
