package collar

import (
	"cmp"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/tidwall/gjson"

	"ggboss/agents"
	"ggboss/config"
)

// Output names a decoder for what a CLI prints in one headless turn.
type Output string

// The outputs. Text is any CLI's: all that it prints is the answer.
const (
	TextOutput    Output = "text"
	ClaudeOutput  Output = "claude"
	CodexOutput   Output = "codex"
	GeminiOutput  Output = "gemini"
	CursorOutput  Output = "cursor"
	GGCoderOutput Output = "ggcoder"
	// JSONOutput is lines of JSON, which the collar's own events describe.
	JSONOutput Output = "json"
)

func outputs() []Output {
	return []Output{TextOutput, ClaudeOutput, CodexOutput, GeminiOutput, CursorOutput, GGCoderOutput, JSONOutput}
}

// maxArgument is under Linux's limit for one argument.
const maxArgument = 120 << 10

// Exec is how to run the CLI for one turn with no terminal. Workflows use it.
type Exec struct {
	Output Output   `toml:"output"`
	Args   []string `toml:"args"`
	// One of these three follows Args.
	ReadOnly []string `toml:"read_only"`
	Write    []string `toml:"write"`
	Yolo     []string `toml:"yolo"`
	Model    []string `toml:"model"`
	Effort   []string `toml:"effort"`
	Fork     []string `toml:"fork"`
	// Last ends the line. Unless it has {prompt}, the prompt goes to standard input.
	Last   []string          `toml:"last"`
	Env    map[string]string `toml:"env"`
	Asking Asking            `toml:"asking"`
	Events []StreamEvent     `toml:"events"`
}

// StreamMeaning is what a line of a CLI's JSON tells.
type StreamMeaning string

// The meanings of a line.
const (
	Says     StreamMeaning = "say"
	Thinks   StreamMeaning = "think"
	Calls    StreamMeaning = "call"
	Returns  StreamMeaning = "result"
	Spends   StreamMeaning = "spent"
	Fails    StreamMeaning = "failed"
	Finishes StreamMeaning = "finished"
)

func streamMeanings() []StreamMeaning {
	return []StreamMeaning{Says, Thinks, Calls, Returns, Spends, Fails, Finishes}
}

// StreamEvent reads some of those lines. Each that fits a line is applied, in order. All but Means and the values of When are paths.
type StreamEvent struct {
	When  map[string]string `toml:"when"`
	Means StreamMeaning     `toml:"means"`
	Text  string            `toml:"text"`
	// These are a tool call's. Failed is true, and Exit not 0, for one that has failed.
	ID     string `toml:"id"`
	Name   string `toml:"name"`
	Input  string `toml:"input"`
	Failed string `toml:"failed"`
	Exit   string `toml:"exit"`

	InputTokens  []string `toml:"input_tokens"`
	OutputTokens []string `toml:"output_tokens"`
	Cost         string   `toml:"cost"`
}

// Fits reports whether each path of When has its value in a line.
func (e StreamEvent) Fits(line gjson.Result) bool {
	for path, value := range e.When {
		if line.Get(path).String() != value {
			return false
		}
	}
	return true
}

// RunsHeadless reports whether an agent gets no terminal. A worker whose pane could
// not be read would never be given a message.
func (c *Collar) RunsHeadless(spec agents.Spec) bool {
	return spec.Headless || spec.Kind == agents.WorkerKind && c.Exec != nil && (c.Pane == nil || !c.Pane.Composer.Known())
}

func (c *Collar) checkExec(l Launch) error {
	switch {
	case c.Exec == nil:
		return fmt.Errorf("%s has no [exec] table, so it cannot run headless; add one to its collar, or choose another", c.Name)
	case l.Model != "" && len(c.Exec.Model) == 0:
		return fmt.Errorf("%s takes no model; leave it out", c.Name)
	}
	_, err := c.Find(l.Env, l.Self)
	return err
}

// ExecCommand writes the launch's files, and returns the command for one turn.
// If the collar Asks, the prompt is the caller's to hand over.
func (c *Collar) ExecCommand(l Launch, job agents.Job, prompt string) (*exec.Cmd, error) {
	e := c.Exec
	mode := e.ReadOnly
	switch {
	case job.Writes && l.Yolo:
		mode = e.Yolo
	case job.Writes:
		mode = e.Write
	case len(mode) == 0:
		return nil, fmt.Errorf("%s cannot be kept from writing, since its collar has no read_only; choose another for this role", c.Name)
	}
	prompt = c.Mentions.Literal(prompt, job.Dir, l.Env)
	inArgument := slices.ContainsFunc(e.Last, func(arg string) bool { return strings.Contains(arg, "{prompt") })
	if inArgument && len(prompt) > maxArgument {
		return nil, fmt.Errorf("%s takes its prompt as an argument, and this one is over the limit of %d KiB", c.Name, maxArgument>>10)
	}
	l.Dir, l.Resume, l.Headless, l.Env = job.Dir, job.Fork.ID, true, append(slices.Clone(l.Env.With("PWD", job.Dir)), job.Env...)
	v := c.variables(l)
	v["prompt"], v["transcript"] = prompt, job.Fork.Transcript
	v["read_only"] = strconv.FormatBool(!job.Writes)
	if c.Asks(l, job) {
		return c.command(l, v, e.Env, c.askingArguments(l))
	}
	cmd, err := c.command(l, v, e.Env, c.execArguments(l, mode))
	if err == nil && !inArgument {
		cmd.Stdin = strings.NewReader(prompt)
	}
	return cmd, err
}

func (c *Collar) execArguments(l Launch, mode []string) []string {
	e := c.Exec
	return slices.Concat(e.Args, c.Extra, mode, when(l.Model != "", e.Model), when(l.Effort != "", e.Effort), when(l.Resume != "", e.Fork), e.Last)
}

// Preview is the command line of a lane's turn. It writes nothing, and what is known only at launch stays in braces.
func (c *Collar) Preview(model Choice, env config.Environment, writes bool) string {
	for name, value := range c.Env {
		if name, soft := strings.CutSuffix(name, "?"); soft {
			env = env.With(name, cmp.Or(env.Get(name), value))
		}
	}
	for _, key := range c.Needs {
		env = env.With(key, "$"+key)
	}
	argv, v := []string{c.Program}, variables{"model": model.Model, "effort": model.Effort}
	for _, template := range c.execArguments(Launch{Spec: agents.Spec{Model: model.Model, Effort: model.Effort}}, slices.Concat(when(writes, c.Exec.Yolo), when(!writes, c.Exec.ReadOnly))) {
		argv = append(argv, v.expand(template, env))
	}
	return shellquote.Join(argv...)
}
