// Command bench measures ggboss beside tmux and prints a Markdown table. It plays
// the outer terminal. Run it from the repository's root; docs/performance.md has
// the method.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
)

type options struct {
	Suites []string `arg:"" optional:"" enum:"${suites}" help:"The suites to run, of ${suites}. The default is all."`
	Ggboss string   `default:"./ggboss" help:"The ggboss binary to measure."`
	Rounds int      `default:"3" help:"How often each trial runs on each multiplexer."`
}

func main() {
	var err error
	if len(os.Args) > 1 && os.Args[1] == paneRole {
		err = paneMain(os.Args[2:])
	} else {
		var names []string
		for _, s := range suites() {
			names = append(names, s.name)
		}
		var o options
		kong.Parse(&o, kong.Name("bench"), kong.Description("Measure ggboss beside tmux."), kong.Vars{"suites": strings.Join(names, ",")})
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
	if o.Rounds < 1 {
		return errors.New("--rounds must be at least 1")
	}
	if err := adoptOrphans(); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	theirs, ours, err := findMuxes(o.Ggboss)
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
	report := heading(theirs, o.Rounds)
	for _, s := range suites() {
		if len(o.Suites) > 0 && !slices.Contains(o.Suites, s.name) {
			continue
		}
		began := time.Now()
		got, failure := runSuite(ctx, root, s, o.Rounds, theirs, ours)
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		fmt.Fprintf(os.Stderr, "%s: %.0f s\n", s.name, time.Since(began).Seconds())
		err = errors.Join(err, failure)
		for _, row := range s.rows {
			report += row.format(got[theirs], got[ours])
		}
	}
	fmt.Print(report)
	return err
}

// runSuite has the multiplexers take turns, so that the machine's noise falls on
// both alike. After a failure it keeps nothing, since unequal rounds do not compare.
func runSuite(ctx context.Context, root string, s suite, rounds int, order ...mux) (map[mux]samples, error) {
	got := map[mux]samples{}
	for _, m := range order {
		got[m] = samples{}
	}
	for range rounds {
		for _, measure := range s.trials {
			for _, m := range order {
				if err := runTrial(ctx, root, m, got[m], measure); err != nil {
					return nil, fmt.Errorf("%s on %s: %w", s.name, m.argv()[0], err)
				}
			}
		}
		slices.Reverse(order)
	}
	return got, nil
}
