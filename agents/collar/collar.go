// Package collar describes agent CLIs as data: how to launch one, and how to read
// its hooks, titles, screen and transcript. docs/collars.md explains each field.
package collar

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"ggboss/agents"
)

// Collar is one CLI.
type Collar struct {
	Name string `toml:"-"`
	// Source is the user's file, or empty for a built-in collar left as it is.
	Source string `toml:"-"`

	Base    string   `toml:"base"`
	Program string   `toml:"program"`
	Aliases []string `toml:"aliases"`
	Install string   `toml:"install"`
	// Tried is the newest version of the CLI that the collar is known to fit.
	Tried string `toml:"tried"`
	// Untried marks a collar written from a CLI's documents alone.
	Untried bool `toml:"untried"`
	// Hidden keeps a collar out of lists and of every automatic choice.
	Hidden bool `toml:"hidden"`

	// Account is the variable that moves the folder with the CLI's login and history.
	Account string `toml:"account"`
	// Unset names the marks that the CLI leaves in its own tools' environment.
	Unset []string `toml:"unset"`
	// Extra arguments go with every way of running the CLI.
	Extra []string          `toml:"extra"`
	Needs []string          `toml:"needs"`
	Env   map[string]string `toml:"env"`
	Files map[string]string `toml:"files"`
	Limit Pattern           `toml:"limit"`
	// LoggedOut matches the error of a turn that had no valid login, and LogIn is the arguments with which the user gets one.
	LoggedOut Pattern  `toml:"logged_out"`
	LogIn     []string `toml:"login"`

	Vendor     Vendor     `toml:"vendor"`
	Mentions   Mentions   `toml:"mentions"`
	Skipping   Skipping   `toml:"skipping"`
	Models     Models     `toml:"models"`
	Pane       *Pane      `toml:"pane"`
	Headless   *Headless  `toml:"headless"`
	Exec       *Exec      `toml:"exec"`
	Hooks      Hooks      `toml:"hooks"`
	Transcript Transcript `toml:"transcript"`
	StatusLine StatusLine `toml:"status_line"`
	Home       *Home      `toml:"home"`
}

// Models is which models a CLI has.
type Models struct {
	Family Pattern  `toml:"family"`
	Boss   string   `toml:"boss"`
	Worker string   `toml:"worker"`
	Known  []string `toml:"known"`
	// Required is set for a vendor that has no name which always means its current model.
	Required bool `toml:"required"`
	// List is arguments that make the CLI print its models as JSON, given Input; Path picks the names.
	List  []string `toml:"list"`
	Input string   `toml:"input"`
	Path  string   `toml:"path"`
}

// Arguments are argv templates. Each but Args is used only when it has a value to pass.
type Arguments struct {
	Args       []string          `toml:"args"`
	Resume     []string          `toml:"resume"`
	NewSession []string          `toml:"new_session"`
	Model      []string          `toml:"model"`
	Effort     []string          `toml:"effort"`
	Yolo       []string          `toml:"yolo"`
	EndYolo    []string          `toml:"end_yolo"`
	Brief      []string          `toml:"brief"`
	Env        map[string]string `toml:"env"`
}

// Pane is how to run and read the interactive CLI.
type Pane struct {
	Arguments
	// Reserved flags would displace those above, so a user may not pass them.
	Reserved []string `toml:"reserved"`
	// Batch flags make the CLI work with no screen. Typed in a shell with one of them, it does not become an agent.
	Batch []string `toml:"batch"`
	// Awaits is for a CLI that shows its composer before it is ready.
	Awaits Milestone `toml:"awaits"`
	// Status is set when the CLI reports its state by OSC 7501.
	Status bool `toml:"status"`
	// Resting matches the message of a status that stays at working only for an idle background job.
	Resting Pattern `toml:"resting"`
	Titles  []Rule  `toml:"titles"`
	// Footers stand in for titles. They are matched against the screen's last rows.
	Footers []Rule        `toml:"footers"`
	Choices []KeyedChoice `toml:"choices"`
	Screens []Rule        `toml:"screens"`
	Error   Pattern       `toml:"error"`
	// Refused finds why one of the user's hooks has turned a prompt down.
	Refused  Pattern  `toml:"refused"`
	Composer Composer `toml:"composer"`
	Paste    Paste    `toml:"paste"`
	Keys     Keys     `toml:"keys"`
	Trust    Trust    `toml:"trust"`
}

// Milestone is a step in a CLI's start.
type Milestone string

// The milestones.
const (
	ToolsListed Milestone = "tools"   // it has asked ggboss's MCP server for its tools
	SessionHook Milestone = "session" // its session hook has fired
)

// Rule is text that means a state.
type Rule struct {
	Match Pattern      `toml:"match"`
	State agents.State `toml:"state"`
	Says  string       `toml:"says"`
	// Dismiss closes a screen that asks nothing of weight, once a message waits behind it.
	Dismiss string `toml:"dismiss"`
}

// KeyedChoice is a dialog's choice that its number does not pick, or that has none.
type KeyedChoice struct {
	Match Pattern `toml:"match"`
	Keys  string  `toml:"keys"`
}

// Paste is how a CLI takes pasted text.
type Paste struct {
	// Chars and Lines bound one paste, for a CLI that folds or quotes longer ones.
	Chars int `toml:"chars"`
	Lines int `toml:"lines"`
	// CutInside matches what must not be whole within one paste.
	CutInside Pattern `toml:"cut_inside"`
	SettleMS  int     `toml:"settle_ms"`
}

// Keys is what to type for each action.
type Keys struct {
	Interrupt string `toml:"interrupt"`
	Clear     string `toml:"clear"`
	Compact   string `toml:"compact"`
	// Submit is tried when Enter has left a message in the box, as it does where the user has made that a new line.
	Submit string `toml:"submit"`
	// Inserting matches the footer of a vi mode, in which the first Esc only leaves that mode.
	Inserting Pattern `toml:"inserting"`
	// TypesCommands is set if a pasted command would go to the model as text.
	TypesCommands bool `toml:"types_commands"`
	// Compacted and NotCompacted match what a CLI with no hook for it prints afterwards.
	Compacted    Pattern `toml:"compacted"`
	NotCompacted Pattern `toml:"not_compacted"`
}

// Protocol names a stream decoder.
type Protocol string

// The protocols.
const (
	StreamJSON Protocol = "stream-json"
	AppServer  Protocol = "app-server"
	ACP        Protocol = "acp"
)

// Headless is how to run the CLI with no terminal, unable to write, and with
// ggboss's tools. A collar that has it can be the boss.
type Headless struct {
	Arguments
	Protocol Protocol `toml:"protocol"`
	// InRun starts the CLI among the collar's files, for one that reads settings only from its folder.
	InRun bool `toml:"in_run"`
}

// TakesBrief reports whether the arguments or the environment carry the brief.
func (a Arguments) TakesBrief() bool {
	carries := func(template string) bool { return strings.Contains(template, "{brief") }
	return len(a.Brief) > 0 || slices.ContainsFunc(slices.Collect(maps.Values(a.Env)), carries)
}

// Resumes reports whether the CLI can go on with an earlier conversation.
func (c *Collar) Resumes(kind agents.Kind) bool {
	if kind == agents.BossKind {
		return c.Headless != nil && (len(c.Headless.Resume) > 0 || c.Headless.Protocol == AppServer)
	}
	return c.Pane != nil && len(c.Pane.Resume) > 0
}

// Home is a stand-in for a CLI's settings folder, for a CLI that takes hooks
// from nowhere else.
type Home struct {
	Variable string `toml:"variable"`
	Folder   string `toml:"folder"`
	// Direct is set when Variable names the folder itself, and not its parent.
	Direct   bool     `toml:"direct"`
	Settings string   `toml:"settings"`
	Merge    string   `toml:"merge"`
	Create   []string `toml:"create"`
	// WorkflowMerge is laid over Merge for the agents of a workflow.
	WorkflowMerge string `toml:"workflow_merge"`
	// ReadOnlyMerge is laid over it for a role that may only read.
	ReadOnlyMerge string `toml:"read_only_merge"`
	// Beside names what the CLI reads next to its folder.
	Beside []string `toml:"beside"`
}

// Pattern is a regular expression. The zero Pattern matches nothing.
type Pattern struct{ *regexp.Regexp }

// UnmarshalText compiles the pattern. An empty one undoes a base collar's.
func (p *Pattern) UnmarshalText(text []byte) (err error) {
	if p.Regexp = nil; len(text) > 0 {
		p.Regexp, err = regexp.Compile(string(text))
	}
	return err
}

// Matches reports whether the pattern is set and occurs in text.
func (p Pattern) Matches(text string) bool { return p.Regexp != nil && p.MatchString(text) }

// Last returns the first group of the last match in text, or all of that match.
func (p Pattern) Last(text string) string {
	if p.Regexp == nil {
		return ""
	}
	matches := p.FindAllStringSubmatch(text, -1)
	if len(matches) == 0 {
		return ""
	}
	last := matches[len(matches)-1]
	return last[min(1, len(last)-1)]
}

// FirstMatch returns the first rule that matches text.
func FirstMatch(rules []Rule, text string) (Rule, bool) {
	for _, rule := range rules {
		if rule.Match.Matches(text) {
			return rule, true
		}
	}
	return Rule{}, false
}
