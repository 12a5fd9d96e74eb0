// Package command parses and permits everything that ggboss can be told to do. The shell, slash commands,
// keys and MCP tools all become argv for its parser. The packages under it have the commands and their table.
package command

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"ggboss/agents"
	"ggboss/agents/boss"
	"ggboss/agents/flow"
	"ggboss/agents/scheduler"
	"ggboss/agents/team"
	"ggboss/app/away"
	"ggboss/app/wire"
	"ggboss/config"
	"ggboss/vt"
)

// Command is a struct whose kong tags declare its arguments.
type Command interface {
	// Do may return a result together with an error; both are shown.
	Do(ctx context.Context, c *Call) (Result, error)
}

// StdinReader is a command that may take standard input.
type StdinReader interface{ ReadsStdin() bool }

// Preparer is a command that has something to do in the calling process, before a server is started for it.
type Preparer interface{ Prepare(c *Call) error }

// Result is what a command reports. With --json it is encoded as it is.
type Result interface{ Text() string }

// Said is a result that is only words.
type Said struct {
	Message string `json:"message"`
}

// Text implements Result.
func (s Said) Text() string { return s.Message }

// Say formats a Said.
func Say(format string, args ...any) Said { return Said{fmt.Sprintf(format, args...)} }

// Surface is a way of giving a command.
type Surface uint8

// The surfaces.
const (
	Shell     Surface = 1 << iota
	Slash             // the chat's / menu and the command prompt
	Key               // only from a binding or the command prompt
	BossTool          // MCP, for the boss
	AgentTool         // MCP, for any other agent
)

// Need is what a command must have to run.
type Need uint8

// The needs.
const (
	Nothing       Need = iota // it runs in the calling process
	Team                      // a running team
	NewTeam                   // a team, which is started if need be
	TeamIfRunning             // the server if there is one, else the calling process
	Screen                    // the workspace that it was given in; it runs at once
)

// Row declares a command.
type Row struct {
	Name    string
	Aliases []string
	Help    string
	New     func() Command
	On      Surface
	Needs   Need
	Who     Who
	// Repeats is set if the command may be given again, when a server has died under it.
	Repeats bool
	// StartsRun is set for a workflow. Given again, it follows the run that it has started.
	StartsRun bool
	// SkipsUpdate is set for one that starts a team, and yet looks for no update: it is a script's step, or promises to use no network.
	SkipsUpdate bool
	// Crosses is set if an agent on another machine may give it to its own team.
	Crosses bool
	// EndsFrozen is set if it goes on in the calling process when the server is frozen.
	EndsFrozen bool
}

// Launches reports whether a command opens a team for work, which is when updates are looked for.
func (r Row) Launches() bool { return r.Needs == NewTeam && !r.SkipsUpdate }

// Host is the server, as commands see it.
type Host interface {
	// Boss returns nil for a team that has none.
	Boss() *boss.Boss
	// Scheduler returns nil for a team that runs no tasks. StartScheduler starts one if there is none.
	Scheduler() *scheduler.Scheduler
	StartScheduler(scheduler.Options) *scheduler.Scheduler
	// Runs is the engine of the team's workflows.
	Runs() *flow.Engine
	// StartBoss returns the boss, and starts it if there is none.
	StartBoss(options func() (boss.Options, error)) (*boss.Boss, error)
	// Reach is the way to a user who has left the desk.
	Reach() *away.Reach
	// Stop ends the team. The server exits once the caller has its reply.
	Stop(removal Removal) error
	// RemoveOnStop names a folder that goes when the team does.
	RemoveOnStop(dir string)
	// Restart leaves the team to another binary, and does not return.
	Restart(program string)
}

// Removal is what becomes of a stopped team's folder.
type Removal uint8

// The removals.
const (
	KeepLog Removal = iota
	RemoveAll
)

// Call is the circumstances of one command.
type Call struct {
	Table Table
	Place config.Team
	Dir   string
	Env   config.Environment
	Stdin []byte
	// Caller is the agent that gave the command, if one did.
	Caller      agents.Name
	HasTerminal bool
	// ID is for a message that the command sends. It is the same when the command is given Again, after a crash.
	ID    agents.MessageID
	Again bool
	// Program is the caller's binary.
	Program string

	// These are nil outside a server.
	Team *team.Team
	Host Host

	// These are set for a command given in a workspace. View is only for those that need a Screen.
	View  View
	Focus agents.Name
	// Scope is the project that the chat is set to, if any.
	Scope     agents.Name
	Workspace bool
	// attachedIn is the client's own folder, once Dir has become the focused project's.
	attachedIn string

	// Script is the standard streams of a caller in a shell.
	Script *flow.Script
	// Passing is set by a command that does not need the team once it has returned.
	Passing bool
	// Then is a command line that the workspace is to run next.
	Then string
	// RunsHere is set by a command that has done nothing, and is to run in the calling process instead.
	RunsHere bool
	// Anew is set by a command that wants this team stopped, and to be given again to a new one.
	Anew bool
	// Attach is set by a command that wants the caller's terminal.
	Attach *Attachment
}

// Attachment is how a workspace opens.
type Attachment struct {
	Focus agents.Name
	Zoom  bool
}

// Remark tells a caller in a shell something beside the result, on standard error.
func (c *Call) Remark(lines ...string) {
	for _, line := range lines {
		if c.Script != nil {
			c.Script.Progress(line)
		}
	}
}

// FindAgent finds an agent by name. In a workspace, "." is the one that has the focus.
func (c *Call) FindAgent(name agents.Name) (*agents.Agent, error) {
	if name == "." {
		name = cmp.Or(c.Focus, c.Caller, name)
	}
	return c.Team.Agent(name)
}

// NeedBoss refuses in a team that has none.
func (c *Call) NeedBoss() (*boss.Boss, error) {
	if b := c.Host.Boss(); b != nil {
		return b, nil
	}
	return nil, agents.Refuse("the team %s has no boss; start one with ggboss --project DIR", c.Place.Name)
}

// FromPane reports whether a call comes from inside a pane. Caller names only those of this team.
func (c *Call) FromPane() bool {
	return c.Caller != "" || !c.Workspace && c.Env.Get(config.LaunchVar) != ""
}

// SenderFor is who a message from this call is from.
func (c *Call) SenderFor(declared string) (agents.Sender, error) {
	switch {
	case c.Caller != "" && declared != "":
		return agents.Sender{}, agents.Refuse("--from is for a shell outside the team; here the sender is %s", c.Caller)
	case c.Caller != "":
		return agents.Sender{Name: string(c.Caller), Origin: agents.FromAgent}, nil
	case c.Workspace && declared == "":
		return agents.Sender{Name: "user", Origin: agents.FromUser}, nil
	}
	declared = cmp.Or(declared, "operator")
	if err := config.CheckName("a sender", declared); err != nil {
		return agents.Sender{}, usageError{err}
	}
	return agents.Sender{Name: declared, Origin: agents.SelfDeclared}, nil
}

type usageError struct{ error }

// Usage is an error in the command line itself.
func Usage(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// ExitCode is the only place where an error becomes a number.
func ExitCode(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.As(err, new(usageError)):
		return wire.ExitUsage
	case errors.Is(err, agents.ErrRefused):
		return wire.ExitRefused
	case errors.Is(err, agents.ErrNeedsUser):
		return wire.ExitNeedsUser
	case errors.Is(err, agents.ErrUnverified):
		return wire.ExitUnknown
	}
	return wire.ExitFailed
}

// Verbatim is a result whose text is already exactly what to print.
type Verbatim interface{ IsVerbatim() }

// Render turns a command's outcome into what a shell sees. Agents' words cannot
// carry a control sequence out through it.
func Render(result Result, err error, asJSON bool) wire.Reply {
	reply := wire.Reply{Exit: ExitCode(err)}
	if err != nil {
		reply.Stderr = "ggboss: " + vt.PlainLines(err.Error()) + "\n"
	}
	_, exact := result.(Verbatim)
	switch {
	case result == nil:
	case asJSON:
		var text bytes.Buffer
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(result); err != nil {
			return Render(nil, err, false)
		}
		reply.Stdout = text.String()
	case exact:
		reply.Stdout = result.Text()
	case result.Text() != "":
		reply.Stdout = strings.TrimRight(vt.PlainLines(result.Text()), "\n") + "\n"
	}
	return reply
}
