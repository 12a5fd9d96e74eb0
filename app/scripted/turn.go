package scripted

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"ggboss/vt"
)

// maxReported is how much of the end of an output a hook gets.
const maxReported = 30_000

// payload is a hook's input.
type payload struct {
	Event   string    `json:"hook_event_name"`
	Session string    `json:"session_id"`
	Text    string    `json:"text,omitempty"`
	Tool    string    `json:"tool_name,omitempty"`
	Call    string    `json:"tool_use_id,omitempty"`
	Input   toolInput `json:"tool_input,omitzero"`
}

type toolInput struct {
	Command string `json:"command,omitempty"`
	Path    string `json:"file_path,omitempty"`
	Content string `json:"content,omitempty"`
}

// fire runs a hook and waits for it, as the real CLIs do.
func (p *pane) fire(event string, data payload) {
	data.Event, data.Session = event, p.Session
	input, _ := json.Marshal(data) // strings always encode
	cmd := exec.Command("/bin/sh", "-c", "exec "+p.Hook)
	cmd.Stdin = bytes.NewReader(input)
	_ = cmd.Run() // a failed hook does not stop a CLI
}

// turn plays a prompt, and returns the state that it ends in.
func (p *pane) turn(ctx context.Context, prompt string) string {
	record(Prompted, prompt)
	if p.HookDelay > 0 && !pause(ctx, p.HookDelay) {
		return "idle"
	}
	p.change(func() {
		p.print("> "+prompt+"\n", vt.Style{Attrs: vt.Dim})
		p.announce("working")
	})
	if strings.TrimSpace(prompt) == "/compact" {
		p.fire("Compacted", payload{})
		return "done"
	}
	p.fire("Prompt", payload{Text: prompt})
	reply := ""
	for _, step := range plan(p.Model, prompt) {
		if step.Action == Fail {
			p.change(func() { p.print("✕ "+step.Text+"\n", vt.Style{FG: vt.Indexed(1)}) })
			p.fire("Failure", payload{Text: step.Text})
			return "error"
		}
		if p.step(ctx, step); ctx.Err() != nil { // no hook tells of an interrupt
			p.change(func() { p.print("  Interrupted\n", vt.Style{FG: vt.Indexed(1)}) })
			return "idle"
		} else if step.Action == Say {
			reply = step.Text
		}
	}
	p.fire("Stop", payload{Text: reply})
	return "done"
}

func (p *pane) step(ctx context.Context, step Step) {
	stream := func(text string, style vt.Style) {
		p.change(func() { p.print("● ", style) })
		speak(ctx, text+"\n", func(part string) { p.change(func() { p.write(part, style) }) })
	}
	switch step.Action {
	case Say:
		stream(step.Text, vt.Style{})
	case Think:
		stream(step.Text, vt.Style{Attrs: vt.Dim | vt.Italic})
	case Slow:
		const beat = 100 * time.Millisecond
		for left := step.Duration(); left > 0 && pause(ctx, min(left, beat)); left -= beat {
			p.change(func() { p.write(".", vt.Style{Attrs: vt.Dim}) })
		}
	case Hang:
		awaitFile(ctx, step.Text)
	case Shell, Ask:
		p.use(payload{Tool: "Shell", Input: toolInput{Command: step.Text}}, func(call payload) (string, error) {
			if step.Action == Ask && !p.Yolo && !p.permitted(ctx, call) {
				return "", errors.New("refused")
			}
			cmd := exec.CommandContext(ctx, "/bin/sh", "-c", step.Text)
			// In a session of its own, as the real CLIs run their tools.
			cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, 50*time.Millisecond
			cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
			output, err := cmd.CombinedOutput()
			if errors.Is(err, exec.ErrWaitDelay) { // it left something running
				err = nil
			}
			return string(output), err
		})
	case Write:
		path, text, _ := strings.Cut(step.Text, " ")
		p.use(payload{Tool: "Write", Input: toolInput{Path: path}}, func(payload) (string, error) {
			return text, os.WriteFile(path, []byte(text), 0o600)
		})
	case Tool:
		tool, _ := step.Call()
		p.use(payload{Tool: tool}, func(payload) (string, error) {
			text, _ := p.tools.call(ctx, step)
			return text, nil
		})
	case Fail, Usage:
	}
}

func (p *pane) use(call payload, run func(payload) (string, error)) {
	p.calls++
	call.Call = strconv.Itoa(p.calls)
	p.change(func() {
		p.print("● ", vt.Style{FG: vt.Indexed(2)})
		p.write(call.Tool, vt.Style{Attrs: vt.Bold})
		p.write(" "+call.Input.Command+call.Input.Path, vt.Style{})
	})
	p.fire("ToolStart", call)
	output, err := run(call)
	status := 0
	if exit, exited := errors.AsType[*exec.ExitError](err); exited && exit.ExitCode() > 0 {
		status = exit.ExitCode()
	} else if err != nil {
		status, output = 1, err.Error()
	}
	p.change(func() { p.write(strings.TrimRight("\n"+output, "\n")+"\n", vt.Style{FG: vt.Indexed(6)}) })
	call.Text = fmt.Sprintf("exit %d\n%s", status, output[max(len(output)-maxReported, 0):])
	p.fire("ToolEnd", call)
}

func (p *pane) permitted(ctx context.Context, call payload) bool {
	p.fire("Permission", call)
	answered := make(chan bool, 1)
	p.change(func() {
		p.dialog = &question{"Run this command?\n  " + call.Input.Command, func(yes bool) {
			p.announce("working")
			answered <- yes
		}}
		p.announce("blocked:kind=permission")
	})
	select {
	case yes := <-answered:
		return yes
	case <-ctx.Done(): // a dialog must not outlast its turn
		p.change(func() { p.dialog = nil })
		return false
	}
}
