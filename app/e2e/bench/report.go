package main

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// samples are one multiplexer's measurements, by metric.
type samples map[string][]float64

// figure reduces samples to one number, which is NaN when there are none.
type figure func(samples) float64

func quantile(metric string, q float64) figure {
	return func(s samples) float64 {
		values := slices.Sorted(slices.Values(s[metric]))
		if len(values) == 0 {
			return math.NaN()
		}
		at := q * float64(len(values)-1)
		low, high := values[int(at)], values[int(math.Ceil(at))]
		return low + (high-low)*(at-math.Floor(at))
	}
}

func median(metric string) figure { return quantile(metric, 0.5) }

func over(top, bottom string) figure {
	return func(s samples) float64 { return median(top)(s) / median(bottom)(s) }
}

// target judges a row. The zero value marks one that is for information.
type target struct {
	text string
	met  func(tmux, ggboss float64) bool
}

func atMost(ratio float64) target {
	return target{fmt.Sprintf("≤ %g", ratio), func(tmux, ggboss float64) bool { return ggboss <= ratio*tmux }}
}

func atLeast(ratio float64) target {
	return target{fmt.Sprintf("≥ %g", ratio), func(tmux, ggboss float64) bool { return ggboss >= ratio*tmux }}
}

// ownAtMost limits ggboss's own figure, whatever tmux's is.
func ownAtMost(limit float64) target {
	return target{fmt.Sprintf("ggboss ≤ %g", limit), func(_, ggboss float64) bool { return ggboss <= limit }}
}

func (t target) verdict(tmux, ggboss float64) string {
	switch {
	case math.IsNaN(tmux) || math.IsNaN(ggboss):
		return "**failed**"
	case t.met == nil:
		return ""
	case t.met(tmux, ggboss):
		return "yes"
	}
	return "**no**"
}

type row struct {
	label  string
	figure figure
	target target
}

// heading says what the figures were taken on, and begins the table.
func heading(theirs tmux, rounds int) string {
	// Whatever cannot be read is left blank.
	version, _ := exec.Command(theirs.path, "-V").Output()
	loads, _ := os.ReadFile("/proc/loadavg")
	load, _, _ := strings.Cut(string(loads), " ")
	return fmt.Sprintf("%s (%s), %d cores, load %s at the start; %s; rounds: %d.\n\n", procField("/proc/cpuinfo", "model name"),
		runtime.GOARCH, runtime.NumCPU(), load, strings.TrimSpace(string(version)), rounds) +
		"| Measure | tmux | ggboss | Ratio | Target | Met |\n|---|--:|--:|--:|---|---|\n"
}

func (r row) format(tmux, ggboss samples) string {
	theirs, ours := r.figure(tmux), r.figure(ggboss)
	return fmt.Sprintf("| %s | %s | %s | %s | %s | %s |\n",
		r.label, number(theirs), number(ours), number(ours/theirs), r.target.text, r.target.verdict(theirs, ours))
}

func number(value float64) string {
	decimals := 2
	switch {
	case math.IsNaN(value) || math.IsInf(value, 0):
		return "-"
	case value >= 100:
		decimals = 0
	case value >= 10:
		decimals = 1
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}
