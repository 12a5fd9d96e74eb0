package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
)

const tmuxName, ggbossName = "tmux", "ggboss"

type layout int

const (
	zoomed layout = iota // the first pane fills the screen, and the others are hidden
	tiled                // every pane shows
)

// mux is how one multiplexer spells what the trials ask of it.
type mux interface {
	name() string
	// argv makes a command line of arguments that the other methods return.
	argv(args []string) []string
	start(l layout, scripts []string) (setup [][]string, attach []string)
	// tileKeys are typed to give a tiled layout the whole screen.
	tileKeys() string
	capture(pane int, history bool) []string
	stop() []string
}

func findMuxes(ggbossPath string) ([]mux, error) {
	theirs, err := findProgram(tmuxName)
	if err != nil {
		return nil, fmt.Errorf("install tmux to compare with: %w", err)
	}
	ours, err := findProgram(ggbossPath)
	if err != nil {
		return nil, fmt.Errorf("build ggboss, or name it with --ggboss: %w", err)
	}
	return []mux{tmux{theirs}, ggboss{ours}}, nil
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

func (tmux) name() string     { return tmuxName }
func (tmux) tileKeys() string { return "" }
func (tmux) stop() []string   { return []string{"kill-server"} }

func (m tmux) argv(args []string) []string {
	return append([]string{m.path, "-u", "-S", "./tmux.sock", "-f", "/dev/null"}, args...)
}

func (tmux) start(l layout, scripts []string) (setup [][]string, attach []string) {
	setup = [][]string{{
		"set", "-g", "history-limit", strconv.Itoa(historyLines), ";",
		"new-session", "-d", "-x", strconv.Itoa(cols), "-y", strconv.Itoa(rows - 1), "sh", "-c", scripts[0],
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

func (ggboss) name() string     { return ggbossName }
func (ggboss) tileKeys() string { return "\x02b" } // hides the left column
func (ggboss) stop() []string   { return []string{"down", "main"} }

func (m ggboss) argv(args []string) []string { return append([]string{m.path}, args...) }

func (ggboss) start(l layout, scripts []string) (setup [][]string, attach []string) {
	setup = [][]string{{"up", "--detach", "--no-lead"}}
	// Hidden panes get the size that they have in tmux.
	size := fmt.Sprintf("--size=%dx%d", cols, rows-1)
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
		args = append(args, strconv.Itoa(historyLines+rows))
	}
	return args
}
