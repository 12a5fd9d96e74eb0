package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
)

// layout is the outer terminal's size, and so how the panes are arranged.
type layout struct{ cols, rows int }

var (
	// In zoomed the first pane fills the screen, and the others are hidden.
	zoomed = layout{200, 50}
	// tiled has room for three by three panes of 100x30, with their borders.
	tiled = layout{302, 95}
)

// mux is how one multiplexer spells what the trials ask of it.
type mux interface {
	// argv is what precedes the arguments that the other methods return.
	argv() []string
	start(l layout, scripts []string) (setup [][]string, attach []string)
	// tileKeys are typed to give a tiled layout the whole screen.
	tileKeys() string
	capture(pane int, history bool) []string
	stop() []string
}

func findMuxes(ggbossPath string) (theirs tmux, ours ggboss, err error) {
	if theirs.path, err = findProgram("tmux"); err != nil {
		err = fmt.Errorf("install tmux to compare with: %w", err)
	} else if ours.path, err = findProgram(ggbossPath); err != nil {
		err = fmt.Errorf("build ggboss, or name it with --ggboss: %w", err)
	}
	return theirs, ours, err
}

func findProgram(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

func paneName(i int) string { return "p" + strconv.Itoa(i) }

type tmux struct{ path string }

func (tmux) tileKeys() string { return "" }
func (tmux) stop() []string   { return []string{"kill-server"} }

func (m tmux) argv() []string {
	return []string{m.path, "-u", "-S", "./tmux.sock", "-f", "/dev/null"}
}

func (tmux) start(l layout, scripts []string) (setup [][]string, attach []string) {
	setup = [][]string{{
		"set", "-g", "history-limit", strconv.Itoa(historyLines), ";",
		"new-session", "-d", "-x", strconv.Itoa(l.cols), "-y", strconv.Itoa(l.rows - 1), "sh", "-c", scripts[0],
	}}
	for _, script := range scripts[1:] {
		if l == tiled {
			setup = append(setup, []string{"split-window", "sh", "-c", script, ";", "select-layout", "tiled"})
		} else {
			setup = append(setup, []string{"new-window", "-d", "sh", "-c", script})
		}
	}
	return setup, []string{"attach"}
}

func (tmux) capture(pane int, history bool) []string {
	args := []string{"capture-pane", "-p", "-t", "%" + strconv.Itoa(pane)}
	if history {
		args = append(args, "-S", "-")
	}
	return args
}

type ggboss struct{ path string }

func (ggboss) tileKeys() string { return "\x02b" } // hides the left column
func (ggboss) stop() []string   { return []string{"down", "main"} }
func (m ggboss) argv() []string { return []string{m.path} }

func (ggboss) start(l layout, scripts []string) (setup [][]string, attach []string) {
	setup = [][]string{{"up", "--detach", "--no-lead"}}
	// Hidden panes get the size that they have in tmux.
	size := fmt.Sprintf("--size=%dx%d", l.cols, l.rows-1)
	for i, script := range scripts {
		setup = append(setup, []string{"hitch", paneName(i), size, "--", "sh", "-c", script})
	}
	attach = []string{"attach", "--focus", paneName(0)}
	if l == zoomed {
		attach = append(attach, "--zoom")
	}
	return setup, attach
}

func (ggboss) capture(pane int, history bool) []string {
	args := []string{"capture", paneName(pane)}
	if history {
		args = append(args, strconv.Itoa(historyLines+zoomed.rows))
	}
	return args
}
