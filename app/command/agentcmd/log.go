package agentcmd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"ggboss/agents"
	"ggboss/agents/journal"
	"ggboss/app/command"
)

// Tick is one recovery pass.
type Tick struct{}

// Do implements Command.
func (*Tick) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	if err := c.Team.Tick("command"); err != nil {
		return nil, err
	}
	// The couriers get a moment, so that a script which reads on sees what the pass has released.
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	state, _ := c.Team.Await(ctx, func(state agents.Team) bool {
		return !slices.ContainsFunc(state.Agents, func(a *agents.Agent) bool { return a.State == agents.Idle && !a.Settled() })
	})
	return ListAgents(state), nil
}

// Log prints events.
type Log struct {
	File  string             `arg:"" optional:"" help:"A copy of a log, in place of the team's."`
	Agent agents.Name        `placeholder:"NAME" help:"Only this agent's events."`
	Type  []agents.EventType `placeholder:"TYPE" help:"Only events of these types."`
}

// Events is the result of log: its lines as they are.
type Events []json.RawMessage

// Text implements Result. JSON leaves C1 controls unescaped, and a terminal could obey one.
func (e Events) Text() string {
	var text strings.Builder
	for _, line := range e {
		for _, r := range string(line) {
			if r >= 0x7f && unicode.IsControl(r) {
				fmt.Fprintf(&text, `\u%04x`, r)
			} else {
				text.WriteRune(r)
			}
		}
		text.WriteByte('\n')
	}
	return text.String()
}

// IsVerbatim implements command.Verbatim.
func (Events) IsVerbatim() {}

// Do implements Command.
func (l *Log) Do(_ context.Context, c *command.Call) (command.Result, error) {
	for _, kind := range l.Type {
		if !slices.Contains(agents.EventTypes(), kind) {
			return nil, command.Usage("there is no event type %q; the types are %s", kind, agents.EventTypes())
		}
	}
	path, read, events := c.Place.Log(), journal.ReadAll, Events{}
	if l.File != "" {
		path, read = c.Env.Folder(c.Dir, l.File), journal.Read
	}
	err := read(path, func(event agents.Event, line []byte) {
		repeats := event.Type == agents.TeamState && len(events) > 0 && len(l.Type) == 0
		if !repeats && (l.Agent == "" || event.Agent == l.Agent) && (len(l.Type) == 0 || slices.Contains(l.Type, event.Type)) {
			events = append(events, slices.Clone(line))
		}
	})
	if errors.Is(err, os.ErrNotExist) && l.File == "" {
		return nil, agents.Refuse("the team %s has no log; see ggboss teams", c.Place.Name)
	}
	return events, err
}

// Replay rebuilds a roster from a log.
type Replay struct {
	File string `arg:"" help:"An events.jsonl, or what ggboss log has printed."`
}

// Do implements Command.
func (r *Replay) Do(_ context.Context, c *command.Call) (command.Result, error) {
	state, err := journal.Replay(c.Env.Folder(c.Dir, r.File))
	if err != nil {
		return nil, err
	}
	return ListAgents(state), nil
}
