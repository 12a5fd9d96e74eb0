// Package panel puts each message to several agents, and has an orchestrator check
// their answers against the code.
package panel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/evidence"
	"ggboss/agents/feed"
	"ggboss/agents/flow"
	"ggboss/agents/flow/gang"
	"ggboss/config"
)

// Options is one panel.
type Options struct {
	First        string
	Agents       []collar.Choice
	Orchestrator collar.Choice
	// Missing are the usual CLIs that are not installed.
	Missing  []string
	Settings gang.Settings
	// OneTurn ends the panel after First.
	OneTurn bool
	// Session is one to go on with. The run closes it.
	Session *gang.Session
}

// Result is what a panel ends with.
type Result struct {
	ID    string           `json:"id"`
	Turns []gang.Synthesis `json:"turns"`
	// Evidence is the verdict on the plan that was checked last.
	Evidence evidence.Verdict `json:"evidence,omitzero"`

	withAnswer bool
}

// Text implements flow.Result.
func (r Result) Text() string {
	text := fmt.Sprintf("Turns: %d. Go on with ggboss panel --resume %s", len(r.Turns), r.ID)
	if r.withAnswer && r.Evidence.Finding != "" {
		text = r.Evidence.Text() + "\n\n" + text
	}
	if r.withAnswer && len(r.Turns) > 0 {
		return r.Turns[0].BestAnswer + "\n\n" + text
	}
	return text
}

type member struct {
	name string
	seat *flow.Seat
}

type panel struct {
	Options
	run          *flow.Run
	members      []member
	orchestrator *flow.Seat
	result       Result
	// byAgent is set while the line in hand is not the user's.
	byAgent bool
}

// Commands are those of the run's pane.
func Commands() []feed.Command {
	return []feed.Command{
		{Name: "ask", Help: "MESSAGE: a question; nobody may write."},
		{Name: "code", Help: "MESSAGE: a change to make."},
		{Name: "merge", Help: "Apply the newest merge plan."},
		{Name: "pr", Help: "Open a pull request for the newest merge or plan."},
		{Name: "diff", Help: "[AGENT]: show the picked branch, or that agent's."},
		{Name: "redo", Help: "Put the last message again."},
		{Name: "only", Help: "AGENT MESSAGE: one turn with one agent."},
		{Name: "skip", Help: "AGENT MESSAGE: one turn without that agent."},
		{Name: "clear", Help: "Forget the conversation. Its log stays."},
		{Name: "history", Help: "Show the transcript."},
		{Name: "agents", Help: "List the agents and their models."},
		{Name: "set", Help: "automerge on|off|ask, or timeout DURATION."},
		{Name: "help", Help: "List these commands."},
		{Name: "quit", Help: "End the panel."},
		{Name: "exit", Help: "End the panel."},
	}
}

// Run is the workflow. A script's panel fails if any of its lines did.
func (o Options) Run(ctx context.Context, r *flow.Run) (flow.Result, error) {
	p := &panel{Options: o, run: r}
	err := p.begin()
	if p.Session != nil {
		defer p.Session.Close()
	}
	if err != nil {
		return nil, err
	}
	r.Log = p.log
	if r.Repository != nil {
		release, err := r.UseWorktrees(p.Session.ID)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	if err := p.open(); err != nil {
		return nil, err
	}
	r.Heartbeat(ctx, o.Settings.Heartbeat)
	var failure error
	for line := (flow.Line{Text: o.First, ByAgent: r.ByAgent}); ; {
		text := strings.TrimSpace(line.Text)
		if text == "/quit" || text == "/exit" {
			return p.result, failure
		}
		if p.byAgent = line.ByAgent; text != "" {
			step, done := r.Step(ctx)
			err := p.do(step, text)
			if step.Err() != nil && ctx.Err() == nil {
				err = errors.New("the turn was cancelled")
			}
			done()
			if r.Warn(err); err != nil && (r.Script != nil || o.OneTurn) {
				failure = errors.New("not every line succeeded; the last error: " + err.Error())
			}
		}
		if o.OneTurn {
			p.result.withAnswer = true
			return p.result, failure
		}
		if line, err = r.Next(ctx); errors.Is(err, io.EOF) {
			return p.result, failure
		} else if err != nil {
			return p.result, err
		}
	}
}

// begin starts a session, unless there is one to go on with.
func (p *panel) begin() (err error) {
	if p.Session != nil {
		return nil
	}
	models := map[string]string{}
	for i, name := range flow.Roles(p.Agents) {
		models[name] = p.Agents[i].Model
	}
	p.Session, err = p.run.Begin(gang.Metadata{Kind: gang.PanelKind, Models: models, Reviewer: p.Orchestrator.Collar, Automerge: p.Settings.Automerge})
	return err
}

func (p *panel) open() error {
	r := p.run
	for i, name := range flow.Roles(p.Agents) {
		seat, err := r.Seat(name, p.Agents[i], true)
		if err != nil {
			return err
		}
		p.members = append(p.members, member{name, seat})
	}
	p.result = Result{ID: p.Session.ID, Turns: []gang.Synthesis{}}
	if len(p.Missing) > 0 {
		r.Note("Not installed: %s. The panel is %s.", strings.Join(p.Missing, ", "), strings.Join(flow.Roles(p.Agents), ", "))
	}
	if r.Repo.Dir == "" {
		r.Note("This is no git repository, so the agents can only read.")
	}
	for _, exchange := range p.history() {
		r.Feed.Add(feed.Entry{Kind: feed.PromptEntry, Who: "you", Text: exchange.User, Receipt: agents.Delivered})
		r.Feed.Add(feed.Entry{Kind: feed.BoxEntry, Who: "answer", Tone: feed.Good, Text: exchange.Assistant})
	}
	if p.First != "" {
		r.Feed.Add(feed.Entry{Kind: feed.PromptEntry, Who: "you", Text: p.First, Receipt: agents.Delivered})
	}
	return nil
}

func (p *panel) log(record gang.Record) {
	for _, earlier := range p.Session.Records {
		if earlier.Type == gang.UserRecord {
			record.Turn++
		}
	}
	if record.Type == gang.UserRecord {
		record.Turn++
	}
	p.run.Warn(p.Session.Append(record))
}

// latest returns the newest record that matches, and its place, or -1.
func (p *panel) latest(matches func(gang.Record) bool) (gang.Record, int) {
	for i, record := range slices.Backward(p.Session.Records) {
		if matches(record) {
			return record, i
		}
	}
	return gang.Record{}, -1
}

type exchange struct {
	User      string `json:"user"`
	Assistant string `json:"assistant"`
}

// history is the complete turns since the last /clear.
func (p *panel) history() (all []exchange) {
	asked := ""
	for _, record := range p.Session.Records {
		switch {
		case record.Type == gang.ClearRecord:
			all = nil
		case record.Type == gang.UserRecord:
			asked = record.Text
		case record.Type == gang.OrchestratorRecord && record.Payload != nil:
			all = append(all, exchange{asked, record.Payload.BestAnswer})
		}
	}
	return all
}

func (p *panel) do(ctx context.Context, line string) error {
	command, rest := cutWord(line)
	if !strings.HasPrefix(command, "/") || strings.Contains(command[1:], "/") {
		return p.turn(ctx, line, "", p.members)
	}
	if p.byAgent && slices.Contains([]string{"/merge", "/pr", "/set"}, command) {
		return agents.Refuse("%s is the user's to give", command)
	}
	switch command {
	case "/ask", "/code":
		return p.turn(ctx, rest, command[1:], p.members)
	case "/only", "/skip":
		name, message := cutWord(rest)
		if !slices.ContainsFunc(p.members, func(m member) bool { return m.name == name }) {
			return fmt.Errorf("there is no agent %q; the panel is %s", name, strings.Join(flow.Roles(p.Agents), ", "))
		}
		return p.turn(ctx, message, "", slices.DeleteFunc(slices.Clone(p.members), func(m member) bool { return (m.name == name) == (command == "/skip") }))
	case "/redo":
		last, _ := p.latest(func(r gang.Record) bool { return r.Type == gang.UserRecord })
		return p.turn(ctx, last.Text, last.ForcedMode, p.members)
	case "/merge":
		return p.mergeNewest(ctx)
	case "/pr":
		return p.pullRequest(ctx)
	case "/diff":
		return p.diff(ctx, rest)
	case "/set":
		return p.set(cutWord(rest))
	}
	return p.show(command)
}

func cutWord(text string) (word, rest string) {
	if i := strings.IndexFunc(text, unicode.IsSpace); i >= 0 {
		return text[:i], strings.TrimSpace(text[i:])
	}
	return text, ""
}

func (p *panel) show(command string) error {
	var lines []string
	switch command {
	case "/clear":
		p.log(gang.Record{Type: gang.ClearRecord})
		p.run.Feed.Restore(nil)
		lines = []string{"The conversation is forgotten. Its log stays."}
	case "/history":
		lines = []string{p.Session.Markdown()}
	case "/agents":
		for _, m := range p.members {
			lines = append(lines, fmt.Sprintf("- %s: %s", m.name, cmp.Or(m.seat.Model.Model, "its own default")))
		}
		lines = append(lines, "- orchestrator: "+p.Orchestrator.String())
	case "/help":
		for _, c := range p.run.Feed.Commands {
			lines = append(lines, fmt.Sprintf("- `/%s` %s", c.Name, c.Help))
		}
	default:
		return fmt.Errorf("%s is not a command of the panel; see /help", command)
	}
	p.run.Reply(command[1:], feed.Plain, strings.Join(lines, "\n"))
	return nil
}

func (p *panel) set(key, value string) error {
	var timeout config.Duration
	switch {
	case key == "automerge" && slices.Contains([]string{"on", "off", "ask"}, value):
		p.Settings.Automerge = value
	case key == "timeout" && timeout.UnmarshalText([]byte(value)) == nil:
		p.Settings.Timeout = timeout.Duration
	default:
		return errors.New("write /set automerge on, off or ask, or /set timeout 25m")
	}
	p.run.Reply("set", feed.Plain, key+" is "+value+", for this panel.")
	return nil
}
