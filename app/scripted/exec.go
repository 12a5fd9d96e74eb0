package scripted

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

// streamEvent has the fields of every line of Claude Code's stream that is written.
type streamEvent struct {
	Type    string        `json:"type"`
	Message *streamEvent  `json:"message,omitempty"`
	Content []streamEvent `json:"content,omitempty"`
	Text    string        `json:"text,omitempty"`
	Thought string        `json:"thinking,omitempty"`
	ID      string        `json:"id,omitempty"`
	Call    string        `json:"tool_use_id,omitempty"`
	Name    string        `json:"name,omitempty"`
	Input   toolInput     `json:"input,omitzero"`
	Failed  bool          `json:"is_error,omitempty"`
	Result  string        `json:"result,omitempty"`

	RequestID string       `json:"request_id,omitempty"`
	Request   *streamEvent `json:"request,omitempty"`
	Subtype   string       `json:"subtype,omitempty"`
	Tool      string       `json:"tool_name,omitempty"`
}

func readPrompt(in *json.Decoder, asJSON bool) (string, error) {
	if !asJSON {
		text, err := io.ReadAll(os.Stdin)
		return string(text), err
	}
	var first struct{ Message struct{ Content string } }
	err := in.Decode(&first)
	return first.Message.Content, err
}

// permitted asks as Claude Code does, and waits for the answer.
func permitted(in *json.Decoder, out *json.Encoder, command string) bool {
	wish := streamEvent{Subtype: "can_use_tool", Tool: "Bash", Input: toolInput{Command: command}}
	var answer struct {
		Response struct{ Response struct{ Behavior string } }
	}
	if out.Encode(streamEvent{Type: "control_request", RequestID: "1", Request: &wish}) != nil || in.Decode(&answer) != nil {
		return false
	}
	return answer.Response.Response.Behavior == "allow"
}

// runOnce plays the prompt on standard input, with no terminal.
func runOnce(o options) error {
	in := json.NewDecoder(os.Stdin)
	prompt, err := readPrompt(in, o.Asks)
	if err != nil {
		return err
	}
	record(Prompted, prompt)
	ctx, out := context.Background(), json.NewEncoder(os.Stdout)
	emit := func(role string, block streamEvent) {
		_ = out.Encode(streamEvent{Type: role, Message: &streamEvent{Content: []streamEvent{block}}}) // the last line reports a failure
	}
	for i, step := range plan(o.Model, prompt) {
		use := func(tool string, input toolInput, run func() ([]byte, error)) {
			emit("assistant", streamEvent{Type: "tool_use", ID: strconv.Itoa(i), Name: tool, Input: input})
			output, err := []byte("there is no such tool"), errors.ErrUnsupported
			if !o.ReadOnly {
				output, err = run()
			}
			emit("user", streamEvent{Type: "tool_result", Call: strconv.Itoa(i), Failed: err != nil, Content: []streamEvent{{Text: string(output)}}})
		}
		switch path, text, _ := strings.Cut(step.Text, " "); step.Action {
		case Say:
			emit("assistant", streamEvent{Type: "text", Text: step.Text})
		case Think:
			emit("assistant", streamEvent{Type: "thinking", Thought: step.Text})
		case Shell:
			use("Bash", toolInput{Command: step.Text}, exec.Command("/bin/sh", "-c", step.Text).CombinedOutput)
		case Ask:
			use("Bash", toolInput{Command: step.Text}, func() ([]byte, error) {
				if !o.Yolo && (!o.Asks || !permitted(in, out, step.Text)) {
					return []byte("refused"), os.ErrPermission
				}
				return exec.Command("/bin/sh", "-c", step.Text).CombinedOutput()
			})
		case Write:
			use("Write", toolInput{Path: path, Content: text}, func() ([]byte, error) { return nil, os.WriteFile(path, []byte(text), 0o600) })
		case Slow:
			pause(ctx, step.Duration())
		case Hang:
			awaitFile(ctx, step.Text)
		default:
			return out.Encode(streamEvent{Type: "result", Failed: true, Result: step.Text})
		}
	}
	return out.Encode(streamEvent{Type: "result"})
}
