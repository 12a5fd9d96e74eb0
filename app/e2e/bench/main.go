// Command bench measures ggboss beside tmux and prints a Markdown table. It plays
// the outer terminal, and alternates between the two so that the machine's noise
// falls on both alike. Run it from the repository's root.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
)

type options struct {
	Ggboss     string        `default:"./ggboss" help:"The ggboss binary to measure."`
	Only       []string      `enum:"${suites}" default:"${suites}" help:"The suites to run, of ${suites}."`
	Rounds     int           `default:"3" help:"How often each trial runs on each multiplexer."`
	Deadline   time.Duration `default:"90s" help:"The longest that one trial may take."`
	Recordings string        `default:"vt/testdata" help:"The folder that holds the agent recordings."`
}

// Validate is called by kong.
func (o *options) Validate() error {
	if o.Rounds < 1 || o.Deadline <= 0 {
		return errors.New("--rounds and --deadline must be positive")
	}
	return nil
}

func main() {
	var err error
	if len(os.Args) > 1 && os.Args[1] == paneRole {
		err = paneMain(os.Args[2:])
	} else {
		var o options
		kong.Parse(&o, kong.Name("bench"), kong.Description("Measure ggboss beside tmux."), kong.Vars{"suites": suiteNames()})
		err = run(o)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// run fails when a trial does. A missed target is only reported, since a busy
// machine can cause one.
func run(o options) (err error) {
	if err := adoptOrphans(); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	muxes, err := findMuxes(o.Ggboss)
	if err != nil {
		return err
	}
	root, err := os.MkdirTemp("", "ggbench")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(root)) }()
	if err := writeCorpus(root); err != nil {
		return err
	}
	b := &bench{options: o, root: root, muxes: muxes, results: results{}}
	var rows []row
	for _, s := range suites() {
		if slices.Contains(o.Only, s.name) && ctx.Err() == nil {
			began := time.Now()
			err = errors.Join(err, b.runSuite(ctx, s))
			rows = append(rows, s.rows...)
			fmt.Fprintf(os.Stderr, "%s: %.0f s\n", s.name, time.Since(began).Seconds())
		}
	}
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	fmt.Print(table(rows, b.results))
	return err
}
