package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// samples are one multiplexer's measurements, by metric.
type samples map[string][]float64

// results are the samples of all rounds, by multiplexer.
type results map[string]samples

func (r results) add(mux string, more samples) {
	if r[mux] == nil {
		r[mux] = samples{}
	}
	for metric, values := range more {
		r[mux][metric] = append(r[mux][metric], values...)
	}
}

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
func ownAtMost(text string, limit float64) target {
	return target{text, func(_, ggboss float64) bool { return ggboss <= limit }}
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

func table(rows []row, r results) string {
	lines := []string{"| Measure | tmux | ggboss | Ratio | Target | Met |", "|---|--:|--:|--:|---|---|"}
	for _, row := range rows {
		theirs, ours := row.figure(r[tmuxName]), row.figure(r[ggbossName])
		lines = append(lines, fmt.Sprintf("| %s | %s | %s | %s | %s | %s |",
			row.label, number(theirs), number(ours), number(ours/theirs), row.target.text, row.target.verdict(theirs, ours)))
	}
	return strings.Join(lines, "\n") + "\n"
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
