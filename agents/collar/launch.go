package collar

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/uuid"
	"github.com/kballard/go-shellquote"

	"ggboss/agents"
	"ggboss/config"
)

// Launch is what differs between two launches of one CLI.
type Launch struct {
	agents.Spec
	Env config.Environment
	// Self is the ggboss binary, which hooks and the MCP server run.
	Self string
	// Run is a private folder for this agent's files.
	Run   string
	Brief string
	// Resume is the conversation to go on with, if any.
	Resume string
}

// variables fill the {name} and {name:json} holes of a template. Values go in
// once and are not read again, so they stay text.
type variables map[string]string

var hole = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{(env\.\w+|[a-z_]+)(:json)?\}`) })

func (v variables) expand(template string, env config.Environment) string {
	return hole().ReplaceAllStringFunc(template, func(match string) string {
		name, quote := strings.CutSuffix(match[1:len(match)-1], ":json")
		value, known := v[name]
		if variable, isEnv := strings.CutPrefix(name, "env."); isEnv {
			value, known = env.Get(variable), true
		}
		switch {
		case !known:
			return match
		case quote:
			return jsonText(value)
		}
		return value
	})
}

// jsonText is compact, with keys in field order and no HTML escapes. For a
// string it is also valid TOML.
func jsonText[T any](value T) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // only strings, numbers and structs of them come here
	return strings.TrimSuffix(text.String(), "\n")
}

// Check returns why the CLI cannot be launched so, before anything is changed.
func (c *Collar) Check(l Launch) error {
	if err := c.CheckYolo(l.Env); err != nil && l.Yolo {
		return err
	}
	switch {
	case c.Models.Required && l.Model == "":
		return fmt.Errorf("%s has no default model that lasts; name one, as in %[1]s:MODEL", c.Name)
	case c.RunsHeadless(l.Spec):
		return c.checkExec(l)
	case l.Kind == agents.BossKind && c.Headless == nil:
		return fmt.Errorf("%s cannot be the boss, since it takes no MCP servers; choose another with --boss-model", c.Name)
	case l.Kind != agents.BossKind && c.Pane == nil:
		return fmt.Errorf("%s has no [pane] table, so it can only be the boss", c.Name)
	case l.Model != "" && !c.takesModel(l.Kind):
		return fmt.Errorf("%s takes no model at launch; leave the model out and choose it inside the CLI", c.Name)
	case l.Kind != agents.BossKind && l.Effort != "" && len(c.Pane.Effort) == 0:
		return fmt.Errorf("%s takes no effort level; leave it out", c.Name)
	}
	for _, arg := range l.Args {
		if flag, _, _ := strings.Cut(arg, "="); c.Pane != nil && slices.Contains(c.Pane.Reserved, flag) {
			return fmt.Errorf("%s would turn off the hooks that confirm messages; leave it out", flag)
		}
	}
	_, err := c.Find(l.Env, l.Self)
	return err
}

func (c *Collar) takesModel(kind agents.Kind) bool {
	if kind == agents.BossKind {
		return len(c.Headless.Model) > 0 || c.Headless.Protocol == AppServer
	}
	return len(c.Pane.Model) > 0
}

// Command writes the launch's files and returns its command. Nothing of the
// user's own is written to.
func (c *Collar) Command(l Launch) (*exec.Cmd, error) {
	if err := c.Check(l); err != nil {
		return nil, err
	}
	v := c.variables(l)
	var arguments Arguments
	var wiring []string
	if l.Kind == agents.BossKind {
		arguments = c.Headless.Arguments
	} else if arguments = c.Pane.Arguments; c.Hooks.Wiring == codexWiring {
		wiring = c.Hooks.codexFlags(v["hook"])
	}
	cmd, err := c.command(l, v, arguments.Env, append(arguments.used(l), c.Extra...))
	if err != nil {
		return nil, err
	}
	if l.Checkout != "" && c.Pane.Trust.covers(v.expand(c.Pane.Trust.File, cmd.Env), l.Checkout) {
		for name, value := range c.Pane.Trust.Env {
			cmd.Env = config.Environment(cmd.Env).With(name, value)
		}
	}
	own := l.Args
	if l.Shell != nil && c.Pane.resumesBy(own) { // a subcommand, which goes first
		cmd.Args, own = slices.Insert(cmd.Args, 1, own[0]), own[1:]
	}
	if cmd.Args = slices.Concat(cmd.Args, wiring, own); l.Kind == agents.BossKind && c.Headless.InRun {
		cmd.Dir, cmd.Env = l.Run, config.Environment(cmd.Env).With("PWD", l.Run)
	}
	return cmd, nil
}

func (c *Collar) command(l Launch, v variables, ownEnv map[string]string, templates []string) (*exec.Cmd, error) {
	program, err := c.Find(l.Env, l.Self)
	if err != nil {
		return nil, err
	}
	if err := c.writeFiles(l, v); err != nil {
		return nil, fmt.Errorf("write %s's launch files: %w", c.Name, err)
	}
	env := c.environment(l.Env, v, ownEnv).With(config.CollarVar, c.Name)
	if c.Home != nil {
		merges := []string{v.expand(c.Home.Merge, l.Env)}
		if l.Spec.Run != "" && c.Home.WorkflowMerge != "" {
			merges = append(merges, v.expand(c.Home.WorkflowMerge, l.Env))
		}
		if v["read_only"] == "true" && c.Home.ReadOnlyMerge != "" {
			merges = append(merges, v.expand(c.Home.ReadOnlyMerge, l.Env))
		}
		dir, err := c.Home.build(v["cli_home"], l.Run, merges)
		if err != nil {
			return nil, fmt.Errorf("prepare %s's settings: %w", c.Name, err)
		}
		env = env.With(c.Home.Variable, dir)
	}
	if slices.ContainsFunc(templates, func(template string) bool { return strings.Contains(template, serversOff) }) {
		v[serversOff] = codexServersOff(env, l.Dir)
	}
	cmd := exec.Command(program)
	for _, template := range templates {
		cmd.Args = append(cmd.Args, v.expand(template, env))
	}
	cmd.Dir, cmd.Env = l.Dir, env
	return cmd, nil
}

func (c *Collar) variables(l Launch) variables {
	v := variables{
		"self": l.Self, "run": l.Run, "dir": l.Dir, "name": string(l.Name), "model": l.Model, "effort": l.Effort,
		"brief": l.Brief, "brief_file": filepath.Join(l.Run, "brief.md"), "session": l.Resume,
		"yolo": strconv.FormatBool(l.Yolo), "hook": shellquote.Join(l.Self, "hook"), "hooks": "{}", "status_line": "{}",
		"read_only": strconv.FormatBool(l.Kind == agents.BossKind),
	}
	if l.Kind != agents.BossKind && !l.Headless {
		v["hooks"], v["status_line"] = c.Hooks.settings(v["hook"]), c.statusLine(l, v["hook"])
	}
	if l.Resume == "" {
		v["session"] = uuid.NewString()
	}
	if c.Home != nil {
		v["cli_home"] = c.Home.original(l.Env)
	}
	return v
}

func (c *Collar) writeFiles(l Launch, v variables) error {
	errs := []error{os.MkdirAll(l.Run, 0o700), os.WriteFile(v["brief_file"], []byte(l.Brief), 0o600)}
	for name, template := range c.Files {
		path := filepath.Join(l.Run, name)
		errs = append(errs, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(v.expand(template, l.Env)), 0o600))
	}
	return errors.Join(errs...)
}

// used puts Resume first, since for some CLIs it is a subcommand.
func (a Arguments) used(l Launch) []string {
	return slices.Concat(
		when(l.Resume != "", a.Resume), a.Args, when(l.Resume == "" && l.Shell == nil, a.NewSession),
		when(l.Model != "", a.Model), when(l.Effort != "", a.Effort), when(l.Yolo, a.Yolo),
		when(l.Resume != "" && l.HadYolo && !l.Yolo, a.EndYolo), when(l.Brief != "", a.Brief),
	)
}

func when(needed bool, templates []string) []string {
	if needed {
		return templates
	}
	return nil
}
