// Package gitgang reads and writes the settings and sessions of pair, panel and one-shot, which are in GitGang's formats.
package gitgang

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"ggboss/agents/collar"
	"ggboss/config"
)

// StateFolder holds a repository's settings and sessions, at its top.
const StateFolder = ".gitgang"

// Scaffold is a settings file that has every key and changes nothing.
const Scaffold = `{
  "_readme": "automerge is on, off or ask. reviewer is [TOOL:]MODEL, or a tool's name. A timeoutMs of 0 leaves each workflow its own limit, a heartbeatIntervalMs of 0 is off, and an empty model is the CLI's default. Flags and GITGANG_* variables override this file.",
  "automerge": "ask",
  "reviewer": "codex",
  "timeoutMs": 0,
  "heartbeatIntervalMs": 30000,
  "models": {
    "gemini": "",
    "claude": "",
    "codex": ""
  }
}
`

// Settings is what the environment and a repository's file have chosen.
type Settings struct {
	// Automerge is on, off or ask.
	Automerge string
	Reviewer  string
	// Timeout is 0 when nothing sets it, and Heartbeat when it is off.
	Timeout, Heartbeat, ReviewerTimeout, IdleTimeout time.Duration
	// Models goes by collar. One that is missing runs its CLI's default.
	Models map[string]string
}

// SettingsPath is where a repository keeps its settings.
func SettingsPath(root string) string { return filepath.Join(root, StateFolder, "config.json") }

// LoadSettings lays the environment over the file over the defaults. With no root there is no file.
func LoadSettings(root string, env config.Environment) (Settings, error) {
	s := Settings{
		Automerge: "ask", Reviewer: defaultReviewer, Models: map[string]string{},
		Heartbeat: 30 * time.Second, ReviewerTimeout: 15 * time.Minute, IdleTimeout: 7 * time.Minute,
	}
	if root != "" {
		if err := s.readFile(SettingsPath(root), env); err != nil {
			return s, err
		}
	}
	return s, s.readEnvironment(env)
}

func (s *Settings) readFile(path string, env config.Environment) error {
	home, err := config.FindHome(env)
	if err != nil {
		return err
	}
	file, err := config.ReadOptional(path)
	if err != nil {
		return err
	}
	var values map[string]json.RawMessage
	if err := file.DecodeJSON(&values); err != nil {
		return err
	}
	spellings := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if other := spellings[config.Word(key)]; other != "" && !config.IsComment(key) {
			return fmt.Errorf("%s: %q and %q are the same setting; keep one", path, other, key)
		}
		spellings[config.Word(key)] = key
		if err := s.set(key, values[key], collar.Set{Home: home}); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

func (s *Settings) set(key string, value json.RawMessage, collars collar.Set) (err error) {
	text := scalar(value)
	if config.IsComment(key) {
		return nil
	}
	switch config.Word(key) {
	case "automerge":
		if s.Automerge = cmp.Or(strings.ToLower(text), s.Automerge); !slices.Contains([]string{"on", "off", "ask"}, s.Automerge) {
			err = fmt.Errorf(`it must be "on", "off" or "ask", not %s`, value)
		}
	case "reviewer":
		var choice collar.Choice
		s.Reviewer = cmp.Or(text, s.Reviewer)
		if choice, err = collars.Choose(s.Reviewer); err == nil && choice.Collar == "" {
			err = fmt.Errorf(`%s names no agent CLI; write one like "codex" or "claude:opus"`, value)
		}
	case "timeoutms":
		err = setMilliseconds(&s.Timeout, text, 0)
	case "heartbeatintervalms":
		err = setMilliseconds(&s.Heartbeat, text, 0)
	case "models":
		return s.setModels(value, collars)
	default:
		return fmt.Errorf("there is no setting %q; the settings are automerge, reviewer, timeoutMs, heartbeatIntervalMs and models", key)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	return nil
}

// scalar is a string's contents, "" for null, and any other value as it was written.
func scalar(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(bytes.TrimSpace(value))
	}
	return strings.TrimSpace(text)
}

func (s *Settings) setModels(value json.RawMessage, collars collar.Set) error {
	var models map[string]json.RawMessage
	if json.Unmarshal(value, &models) != nil {
		return errors.New(`models: it must be an object, like {"claude": "opus"}`)
	}
	for _, tool := range slices.Sorted(maps.Keys(models)) {
		if config.IsComment(tool) {
			continue
		}
		var model string
		cli, err := collars.Get(tool)
		if err == nil && json.Unmarshal(models[tool], &model) != nil {
			err = fmt.Errorf("it must be a model's name in quotes, not %s", models[tool])
		}
		if err == nil {
			err = s.setModel(cli.Name, model)
		}
		if err != nil {
			return fmt.Errorf("models.%s: %w", tool, err)
		}
	}
	return nil
}

// setModel refuses what a CLI would take for a flag.
func (s *Settings) setModel(tool, model string) error {
	switch model = strings.TrimSpace(model); {
	case strings.HasPrefix(model, "-") || strings.ContainsFunc(model, unicode.IsSpace):
		return fmt.Errorf("%q is not a model's name", model)
	case model != "":
		s.Models[tool] = model
	}
	return nil
}

// Tools are the CLIs that GitGang's flags, variables and files name, in its order.
func Tools() []string { return []string{"gemini", "claude", "codex"} }

// Reviewers are those to try for the review, best first.
func (s *Settings) Reviewers() []string {
	return slices.Concat([]string{s.Reviewer, defaultReviewer}, collar.Usual())
}

const defaultReviewer = "codex"

func (s *Settings) readEnvironment(env config.Environment) error {
	for _, tool := range Tools() {
		name := "GITGANG_" + strings.ToUpper(tool) + "_MODEL"
		if err := s.setModel(tool, env.Get(name)); err != nil {
			return fmt.Errorf("$%s: %w", name, err)
		}
	}
	for _, variable := range []struct {
		name  string
		field *time.Duration
		least float64
	}{{"GITGANG_HEARTBEAT_MS", &s.Heartbeat, 0}, {"GITGANG_REVIEWER_TIMEOUT_MS", &s.ReviewerTimeout, 1}, {"GITGANG_AGENT_IDLE_TIMEOUT", &s.IdleTimeout, 1}} {
		if err := setMilliseconds(variable.field, strings.TrimSpace(env.Get(variable.name)), variable.least); err != nil {
			return fmt.Errorf("$%s: %w", variable.name, err)
		}
	}
	return nil
}

// maxMilliseconds is 365 days, far below where a Duration overflows.
const maxMilliseconds = 365 * 24 * 3600 * 1000

// setMilliseconds leaves the field as it is for an empty text.
func setMilliseconds(field *time.Duration, text string, least float64) error {
	if text == "" {
		return nil
	}
	count, err := strconv.ParseFloat(text, 64)
	if err != nil || count < least || count > maxMilliseconds || count != float64(int64(count)) {
		return fmt.Errorf("it must be a whole number of milliseconds from %v up to a year, not %s", least, text)
	}
	*field = time.Duration(count) * time.Millisecond
	return nil
}
