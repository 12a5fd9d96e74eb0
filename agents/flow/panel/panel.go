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
	"ggboss/agents/flow/gitgang"
	"ggboss/config"
)

// Options is one panel.
type Options struct {
	First        string
	Agents       []collar.Choice
	Orchestrator collar.Choice
	// Missing are the usual CLIs that are not installed.
	Missing  []string
	Settings gitgang.Settings
	// OneTurn ends the panel after First.
	OneTurn bool
	// Resume is a session to go on with.
	Resume string
}

// Result is what a panel ends with.
type Result struct {
	ID    string              `json:"id"`
	Turns []gitgang.Synthesis `json:"turns"`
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
	session      *gitgang.Session
	members      []member
	orchestrator *flow.Seat
	result       Result
	// synthesis is what the line in hand has come to.
	synthesis *gitgang.Synthesis
	// line is the step of the line in hand, and logged how many records the session had before it.
	line   string
	logged int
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

// standing is all that the lines so far leave for the next, beside the session's log.
type standing struct {
	Settings gitgang.Settings
	Logged   int
	// Turn is what the last line came to, if it was a message.
	Turn     *gitgang.Synthesis
	Evidence evidence.Verdict
	Failure  *agents.Failure
}

// Run implements flow.Workflow. A script's panel fails if any of its lines did.
func (o Options) Run(ctx context.Context, r *flow.Run) (flow.Result, error) {
	p := &panel{Options: o, run: r}
	if err := p.begin(ctx); err != nil {
		return nil, err
	}
	defer p.session.Close()
	r.Log = p.log
	if r.Repository != nil {
		release, err := r.UseWorktrees(p.session.ID)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	if err := p.open(ctx); err != nil {
		return nil, err
	}
	r.Heartbeat(ctx, o.Settings.Heartbeat)
	err := p.converse(ctx)
	p.result.withAnswer = o.OneTurn
	return p.result, err
}

// converse takes line after line, each as a step.
func (p *panel) converse(ctx context.Context) (failure error) {
	line := flow.Line{Text: p.First, ByAgent: p.run.ByAgent}
	for n := 1; ; n++ {
		text := strings.TrimSpace(line.Text)
		if text == "/quit" || text == "/exit" {
			return failure
		}
		p.line, p.byAgent = fmt.Sprint("line-", n), line.ByAgent
		isReplayed := true
		after, err := flow.Step(ctx, p.run, p.line, func() (standing, error) {
			isReplayed = false
			return p.take(ctx, text), nil
		})
		if isReplayed {
			p.show(p.session.Records[min(p.logged, len(p.session.Records)):min(after.Logged, len(p.session.Records))])
		}
		p.Settings, p.logged, p.result.Evidence = after.Settings, after.Logged, after.Evidence
		if after.Turn != nil {
			p.result.Turns = append(p.result.Turns, *after.Turn)
		}
		if after.Failure != nil && (p.run.Script != nil || p.OneTurn) {
			failure = errors.New("not every line succeeded; the last error: " + after.Failure.Text)
		}
		if err != nil || p.OneTurn {
			return cmp.Or(err, failure)
		}
		if line, err = p.run.Next(ctx, fmt.Sprint("input-", n)); errors.Is(err, io.EOF) {
			return failure
		} else if err != nil {
			return err
		}
	}
}

// take does what a line says. Interrupting the run stops only that.
func (p *panel) take(ctx context.Context, text string) standing {
	stoppable, done := p.run.Stoppable(ctx)
	defer done()
	var err error
	p.synthesis = nil
	if text != "" {
		err = p.do(stoppable, text)
	}
	if stoppable.Err() != nil && ctx.Err() == nil {
		err = errors.New("the turn was cancelled")
	}
	p.run.Warn(err)
	return standing{p.Settings, len(p.session.Records), p.synthesis, p.result.Evidence, agents.FailureOf(err)}
}

// begin starts a session, unless there is one to go on with.
func (p *panel) begin(ctx context.Context) (err error) {
	if p.Resume != "" {
		p.session, err = gitgang.Open(p.run.Sessions(), p.Resume)
		return err
	}
	models := map[string]string{}
	for i, name := range flow.Roles(p.Agents) {
		models[name] = p.Agents[i].Model
	}
	p.session, err = p.run.Begin(ctx, gitgang.Metadata{Kind: gitgang.PanelKind, Models: models, Reviewer: p.Orchestrator.Collar, Automerge: p.Settings.Automerge})
	return err
}

func (p *panel) open(ctx context.Context) (err error) {
	r := p.run
	for i, name := range flow.Roles(p.Agents) {
		seat, err := r.Seat(name, p.Agents[i], true)
		if err != nil {
			return err
		}
		p.members = append(p.members, member{name, seat})
	}
	p.result = Result{ID: p.session.ID, Turns: []gitgang.Synthesis{}}
	if len(p.Missing) > 0 {
		r.Note("Not installed: %s. The panel is %s.", strings.Join(p.Missing, ", "), strings.Join(flow.Roles(p.Agents), ", "))
	}
	if r.Repo.Dir == "" {
		r.Note("This is no git repository, so the agents can only read.")
	}
	p.logged, err = flow.Step(ctx, r, "opened", func() (int, error) { return len(p.session.Records), nil })
	p.show(p.earlier())
	if p.First != "" && !r.IsReplayed {
		r.Feed.Add(feed.Entry{Kind: feed.PromptEntry, Who: "you", Text: p.First, Receipt: agents.Delivered})
	}
	return err
}

// earlier is the session's records from before the line in hand.
func (p *panel) earlier() []gitgang.Record {
	return p.session.Records[:min(p.logged, len(p.session.Records))]
}

// show puts past turns in the run's pane.
func (p *panel) show(records []gitgang.Record) {
	for _, exchange := range history(records) {
		p.run.Feed.Add(feed.Entry{Kind: feed.PromptEntry, Who: "you", Text: exchange.User, Receipt: agents.Delivered})
		p.run.Feed.Add(feed.Entry{Kind: feed.BoxEntry, Who: "answer", Tone: feed.Good, Text: exchange.Assistant})
	}
}

// step names one of the line in hand.
func (p *panel) step(name string) string { return p.line + "/" + name }

func (p *panel) reply(title string, tone feed.Tone, text string) {
	p.run.Reply(p.line, title, tone, text)
}

func (p *panel) log(record gitgang.Record) {
	for _, earlier := range p.session.Records {
		if earlier.Type == gitgang.UserRecord {
			record.Turn++
		}
	}
	if record.Type == gitgang.UserRecord {
		record.Turn++
	}
	p.run.Warn(p.session.Append(record))
}

// lastMessage returns the user's record before the line in hand, if there is one.
func (p *panel) lastMessage() gitgang.Record {
	for _, record := range slices.Backward(p.earlier()) {
		if record.Type == gitgang.UserRecord {
			return record
		}
	}
	return gitgang.Record{}
}

type exchange struct {
	User      string `json:"user"`
	Assistant string `json:"assistant"`
}

// history is the complete turns since the last /clear.
func history(records []gitgang.Record) (all []exchange) {
	asked := ""
	for _, record := range records {
		switch {
		case record.Type == gitgang.ClearRecord:
			all = nil
		case record.Type == gitgang.UserRecord:
			asked = record.Text
		case record.Type == gitgang.OrchestratorRecord && record.Payload != nil:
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
		last := p.lastMessage()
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
	return p.tell(command)
}

func cutWord(text string) (word, rest string) {
	if i := strings.IndexFunc(text, unicode.IsSpace); i >= 0 {
		return text[:i], strings.TrimSpace(text[i:])
	}
	return text, ""
}

func (p *panel) tell(command string) error {
	var lines []string
	switch command {
	case "/clear":
		p.log(gitgang.Record{Type: gitgang.ClearRecord})
		p.run.Feed.Restore(nil)
		lines = []string{"The conversation is forgotten. Its log stays."}
	case "/history":
		lines = []string{p.session.Markdown()}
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
	p.reply(command[1:], feed.Plain, strings.Join(lines, "\n"))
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
	p.reply("set", feed.Plain, key+" is "+value+", for this panel.")
	return nil
}
