package collar

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"ggboss/agents"
	"ggboss/agents/transcript"
	"ggboss/config"
)

//go:embed builtin/*.toml
var builtin embed.FS

const maxBases = 4

// Set is the built-in collars and a user's own. It reads files when asked, so
// an edit holds from the next launch, and a broken collar stops no other.
type Set struct{ Home config.Home }

// Names lists every collar, the three main ones first.
func (s Set) Names() []string {
	names := Usual()
	for _, path := range slices.Concat(builtinFiles(), s.usersFiles()) {
		if name := strings.TrimSuffix(filepath.Base(path), ".toml"); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func builtinFiles() []string {
	paths, _ := fs.Glob(builtin, "builtin/*.toml") // the pattern is valid
	return paths
}

func (s Set) usersFiles() []string {
	names, _ := fs.Glob(os.DirFS(s.Home.Path("collars")), "[^.]*.toml") // the pattern is valid
	return names
}

// BuiltIn reports whether ggboss ships a collar of that name.
func BuiltIn(name string) bool {
	_, err := fs.Stat(builtin, "builtin/"+name+".toml")
	return err == nil
}

// All returns the collars that load, and the errors of those that do not.
func (s Set) All() ([]*Collar, error) {
	var all []*Collar
	var errs []error
	for _, name := range s.Names() {
		if c, err := s.load(name); err != nil {
			errs = append(errs, err)
		} else {
			all = append(all, c)
		}
	}
	return all, errors.Join(errs...)
}

// outline is what every launch needs to know of every collar. Reading no more than this spares it their patterns.
type outline struct {
	Program string
	Unset   []string
}

func outlineOf(text []byte) (o outline) {
	_ = toml.Unmarshal(text, &o) // a broken collar is reported when it is used
	return o
}

//nolint:gochecknoglobals // the embedded files never change
var builtinOutlines = sync.OnceValue(func() (all []outline) {
	for _, path := range builtinFiles() {
		text, _ := builtin.ReadFile(path)
		all = append(all, outlineOf(text))
	}
	return all
})

func (s Set) outlines() []outline {
	all := slices.Clone(builtinOutlines())
	for _, path := range s.usersFiles() {
		if file, err := config.ReadFile(s.Home.Path("collars", path)); err == nil && file.CheckSettingsSize() == nil {
			all = append(all, outlineOf(file.Text))
		}
	}
	return all
}

// Markers lists what every CLI leaves in its tools' environment.
func (s Set) Markers() (markers []string) {
	for _, cli := range s.outlines() {
		markers = append(markers, cli.Unset...)
	}
	return markers
}

// named finds the collar that a name means, without reading it.
func (s Set) named(typed string) (name string, found bool) {
	return config.Spelled(slices.Values(s.Names()), strings.TrimSpace(typed))
}

// Get returns a collar by its name or an alias, in any letter case.
func (s Set) Get(typed string) (*Collar, error) {
	name, found := s.named(typed)
	if found {
		return s.load(name)
	}
	if name == "" { // a plain program's, for which no collar need be read
		return nil, agents.Refuse("no collar is named; ggboss collar list shows them")
	}
	all, _ := s.All()
	var known []string
	for _, c := range all {
		if _, isAlias := config.Spelled(slices.Values(c.Aliases), name); isAlias {
			return c, nil
		} else if !c.Hidden {
			known = append(known, c.Name)
		}
	}
	return nil, agents.Refuse("there is no collar %q; use one of %s, or write %s", name, strings.Join(known, ", "), s.Path(name))
}

// Path is where the user's file for a collar goes.
func (s Set) Path(name string) string { return s.Home.Path("collars", name+".toml") }

func (s Set) load(name string) (*Collar, error) {
	c := &Collar{}
	file, err := s.layer(c, name, 0)
	if err == nil {
		c.foldWords()
		err = c.validate(file)
	}
	if err != nil {
		return nil, agents.Refuse("%w", err)
	}
	c.Name = name
	return c, nil
}

// files returns the built-in collar of a name and then the user's, where each exists.
func (s Set) files(name string) ([]config.File, error) {
	var files []config.File
	if text, err := builtin.ReadFile("builtin/" + name + ".toml"); err == nil {
		files = append(files, config.File{Path: "the built-in collar " + name, Text: text})
	}
	if file, err := config.ReadFile(s.Path(name)); err == nil {
		if err := file.CheckSettingsSize(); err != nil {
			return files, err
		}
		files = append(files, file)
	} else if !errors.Is(err, os.ErrNotExist) {
		return files, err
	}
	return files, nil
}

// layer decodes a collar over its base, and a user's file over the built-in one
// of that name. It returns the topmost file.
func (s Set) layer(c *Collar, name string, depth int) (top config.File, err error) {
	files, err := s.files(name)
	if err != nil {
		return top, err
	}
	for _, top = range files {
		var own Collar
		if err := top.DecodeTOML(&own); err != nil {
			return top, err
		}
		if own.Base != "" {
			base, found := s.named(own.Base)
			if depth == maxBases || !found {
				return top, top.Blame(fmt.Errorf("base %q is not a collar, or leads in a circle", own.Base), "base")
			}
			if _, err := s.layer(c, base, depth+1); err != nil {
				return top, err
			}
			c.Aliases, c.Models.Family, c.Hidden = nil, Pattern{}, false // these name the base itself
		}
		if err := c.overlay(top); err != nil {
			return top, err
		}
		if top.Path == s.Path(name) {
			c.Source = top.Path
		}
	}
	return top, nil
}

// overlay decodes a file over c. The decoder adds a [table] to a map but lets an
// inline one replace it, and how a table is spelled must not matter.
func (c *Collar) overlay(file config.File) error {
	env, files, events := maps.Clone(c.Env), maps.Clone(c.Files), maps.Clone(c.Hooks.Events)
	var paneEnv, headlessEnv, execEnv map[string]string
	if c.Exec != nil {
		execEnv = maps.Clone(c.Exec.Env)
	}
	if c.Pane != nil {
		paneEnv = maps.Clone(c.Pane.Env)
	}
	if c.Headless != nil {
		headlessEnv = maps.Clone(c.Headless.Env)
	}
	if err := file.DecodeTOML(c); err != nil {
		return err
	}
	if c.Exec != nil {
		keep(c.Exec.Env, execEnv)
	}
	c.dropOutdatedAsking(file)
	keep(c.Env, env)
	keep(c.Files, files)
	keep(c.Hooks.Events, events)
	if c.Pane != nil {
		keep(c.Pane.Env, paneEnv)
	}
	if c.Headless != nil {
		keep(c.Headless.Env, headlessEnv)
	}
	return nil
}

// keep puts back the entries that a map has lost.
func keep[V any](now, before map[string]V) {
	for key, value := range before {
		if _, kept := now[key]; !kept {
			now[key] = value
		}
	}
}

// foldWords puts each value that is one of a fixed set in that set's letter case.
func (c *Collar) foldWords() {
	c.Hooks.Wiring = config.Word(c.Hooks.Wiring)
	for name, event := range c.Hooks.Events {
		event.Means = config.Word(event.Means)
		c.Hooks.Events[name] = event
	}
	if c.Exec != nil {
		c.Exec.Output, c.Exec.Asking.Protocol = config.Word(c.Exec.Output), config.Word(c.Exec.Asking.Protocol)
	}
	if c.Headless != nil {
		c.Headless.Protocol = config.Word(c.Headless.Protocol)
	}
	if c.Pane == nil {
		return
	}
	c.Pane.Awaits, c.Pane.Composer.Caret = config.Word(c.Pane.Awaits), config.Word(c.Pane.Composer.Caret)
	for _, rules := range [][]Rule{c.Pane.Titles, c.Pane.Footers, c.Pane.Screens} {
		for i := range rules {
			rules[i].State = config.Word(rules[i].State)
		}
	}
}

func (c *Collar) validate(file config.File) error {
	// A key that is missing is blamed on the table that lacks it.
	blame := func(problem string, key ...string) error {
		for len(key) > 1 && file.Line(key...) == 0 {
			key = key[:len(key)-1]
		}
		return file.Blame(errors.New(problem), key...)
	}
	switch {
	case c.Program == "":
		return blame(`name the CLI's command, as in program = "mycli"`)
	case c.Exec != nil && !slices.Contains(outputs(), c.Exec.Output):
		return blame(fmt.Sprintf("output must be one of %s", outputs()), "exec", "output")
	case c.Exec != nil && c.Exec.Output == JSONOutput && !slices.ContainsFunc(c.Exec.Events, func(e StreamEvent) bool { return e.Means == Finishes }):
		return blame(`output = "json" needs events, and one of them must mean finished`, "exec", "events")
	case c.Exec != nil && slices.ContainsFunc(c.Exec.Events, func(e StreamEvent) bool { return !slices.Contains(streamMeanings(), e.Means) }):
		return blame(fmt.Sprintf("means must be one of %s", streamMeanings()), "exec", "events")
	case c.Pane != nil && slices.ContainsFunc(c.Pane.Choices, func(k KeyedChoice) bool { return k.Match.Regexp == nil || k.Keys == "" }):
		return blame("each of choices needs match and keys", "pane", "choices")
	case c.Exec != nil && !slices.Contains([]Protocol{"", StreamJSON, AppServer, ACP}, c.Exec.Asking.Protocol):
		return blame("protocol must be stream-json, app-server or acp", "exec", "asking", "protocol")
	case c.Pane == nil && c.Headless == nil && c.Exec == nil:
		return blame("add a [pane] table, a [headless] table, or both")
	case c.Headless != nil && !slices.Contains([]Protocol{StreamJSON, AppServer, ACP}, c.Headless.Protocol):
		return blame("protocol must be stream-json, app-server or acp", "headless", "protocol")
	case !slices.Contains([]transcript.Format{"", transcript.Claude, transcript.Gemini}, c.Hooks.Results):
		return blame(`results must be "claude", "gemini" or left out`, "hooks", "results")
	case c.Hooks.Wiring != "" && c.Hooks.Wiring != codexWiring:
		return blame(`wiring must be "codex" or left out`, "hooks", "wiring")
	case c.Home != nil && (c.Home.Variable == "" || c.Home.Settings == ""):
		return blame("[home] needs variable and settings", "home")
	// Either could lead out of the stand-in, and the merged settings onto the user's own.
	case c.Home != nil && (!filepath.IsLocal(c.Home.Settings) || filepath.Base(c.Home.Settings) != c.Home.Settings):
		return blame("settings must be a file's name, with no folder", "home", "settings")
	case c.Home != nil && c.Home.Folder != "" && !filepath.IsLocal(c.Home.Folder):
		return blame("folder must be relative, with no ..", "home", "folder")
	}
	for name := range c.Files {
		if !filepath.IsLocal(name) {
			return blame("a file's name must be relative, with no ..", "files", name)
		}
	}
	for name, event := range c.Hooks.Events {
		if !slices.Contains(meanings(), event.Means) {
			return file.Blame(fmt.Errorf("means must be one of %s", meanings()), "hooks", "events", name)
		}
	}
	if c.Pane == nil {
		return nil
	}
	// With no composer to rule them out, a dialog's words would also count in an answer.
	if !c.Pane.Composer.Known() && (c.Pane.Composer != Composer{} || len(c.Pane.Screens) > 0) {
		return blame("[pane.composer] needs prompt, a pattern for the start of the CLI's input box", "pane", "composer")
	}
	if !slices.Contains([]Caret{"", VisibleCursor, ParkedCursor, ReverseCell}, c.Pane.Composer.Caret) {
		return blame("caret must be cursor, parked or reverse", "pane", "composer", "caret")
	}
	if !slices.Contains([]Milestone{"", ToolsListed, SessionHook}, c.Pane.Awaits) {
		return blame("awaits must be tools or session", "pane", "awaits")
	}
	states := []agents.State{agents.Idle, agents.Working, agents.Blocked, agents.Limited, agents.Suspended}
	for key, rules := range map[string][]Rule{"titles": c.Pane.Titles, "footers": c.Pane.Footers, "screens": c.Pane.Screens} {
		if slices.ContainsFunc(rules, func(r Rule) bool { return r.Match.Regexp == nil || !slices.Contains(states, r.State) }) {
			return file.Blame(fmt.Errorf("each of %s needs match, and a state out of %s", key, states), "pane", key)
		}
	}
	return nil
}

// Usual are the CLIs that ggboss falls back on, the first choice first.
func Usual() []string { return []string{"claude", "codex", "gemini"} }
