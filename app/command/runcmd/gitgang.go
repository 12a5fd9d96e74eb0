package runcmd

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/flow"
	"ggboss/agents/flow/gitgang"
	"ggboss/agents/flow/oneshot"
	"ggboss/agents/flow/pair"
	"ggboss/agents/flow/panel"
	"ggboss/app/command"
	"ggboss/app/command/taskcmd"
	"ggboss/config"
)

// Pair has one agent code while another reviews.
type Pair struct {
	Task             []string         `arg:"" optional:"" help:"The task. With none, you are asked."`
	Coder            string           `placeholder:"MODEL" help:"Who codes. The default is claude."`
	Reviewer         string           `placeholder:"MODEL" help:"Who reviews. The default is codex."`
	ReviewInterval   config.Duration  `default:"45s" help:"How often new work is reviewed."`
	MaxInterventions uint             `default:"5" help:"How often the reviewer may stop the coder."`
	Timeout          *config.Duration `placeholder:"D" help:"The limit for the whole run. The default is 30m."`
	Worktree         bool             `help:"Code in a new worktree, not in your checkout."`
	GangModels
	Flowing
}

// Do implements Command.
func (w *Pair) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	p, err := w.settings(ctx, c, w.Flowing, w.Timeout, 30*time.Minute)
	if err != nil {
		return nil, err
	}
	task := strings.TrimSpace(strings.Join(w.Task, " "))
	if p.repo.Dir == "" && !w.Worktree { // with no diff there is nothing to review
		return (&Panel{Message: w.Task, Timeout: w.Timeout, GangModels: w.GangModels, Flowing: w.Flowing, Agents: slices.DeleteFunc([]string{w.Coder, w.Reviewer}, func(s string) bool { return s == "" })}).Do(ctx, c)
	}
	if w.ReviewInterval.Duration < 100*time.Millisecond {
		return nil, command.Usage("--review-interval is at least 100ms")
	}
	options := pair.Options{
		Task: task, Interval: w.ReviewInterval.Duration, MaxInterventions: int(w.MaxInterventions), Worktree: w.Worktree,
		Timeout: p.Timeout, ReviewTimeout: p.ReviewerTimeout, Heartbeat: p.Heartbeat,
	}
	if w.Worktree {
		err = p.needCommit(ctx)
	}
	if err == nil {
		options.Coder, err = p.chooseOr(w.Coder, true, collar.Usual()...)
	}
	if err == nil {
		options.Reviewer, err = p.chooseOr(w.Reviewer, false, p.Reviewers()...)
	}
	if err != nil {
		return nil, err
	}
	return w.start(ctx, c, p.place, flow.Request{Kind: gitgang.PairKind, Commands: pair.Commands(), Hint: "Add a word for both, or type /"}, options, options.Coder)
}

// OptionalID is a flag that may be given with no value.
type OptionalID struct {
	given bool
	id    string
}

// Decode implements kong.MapperValue. A following word is the id, unless it is a flag or a sentence.
func (o *OptionalID) Decode(ctx *kong.DecodeContext) error {
	o.given = true
	next := ctx.Scan.Peek()
	if text := next.String(); next.Type == kong.FlagValueToken || !next.IsEOL() && !strings.HasPrefix(text, "-") && !strings.Contains(text, " ") {
		o.id = ctx.Scan.Pop().String()
		if o.id == "" {
			return errors.New("its id is empty; give one, or leave it out")
		}
	}
	return nil
}

// Panel puts each message to several agents.
type Panel struct {
	Message      []string         `arg:"" optional:"" help:"A first message."`
	Agents       []string         `placeholder:"MODEL" help:"Who answers. The default is gemini, claude and codex, as far as they are installed."`
	Orchestrator string           `aliases:"reviewer" placeholder:"MODEL" help:"Who checks the answers. The default is claude."`
	Resume       OptionalID       `placeholder:"[ID]" help:"Go on with the newest panel, or with this one."`
	Automerge    string           `enum:",on,off,ask" default:"" help:"Whether a merge plan is applied: on, off or ask."`
	Timeout      *config.Duration `placeholder:"D" help:"The limit for each agent's answer. The default is 25m."`
	GangModels
	Flowing
}

// Do implements Command.
func (w *Panel) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	p, err := w.settings(ctx, c, w.Flowing, w.Timeout, 25*time.Minute)
	if err != nil {
		return nil, err
	}
	p.Automerge = cmp.Or(w.Automerge, p.Automerge)
	options := panel.Options{First: strings.Join(w.Message, " "), Settings: p.Settings}
	if options.Agents, options.Missing, err = p.chooseAll(w.Agents); err != nil {
		return nil, err
	}
	if options.Orchestrator, err = p.chooseOr(w.Orchestrator, false, collar.Usual()[0], options.Agents[0].String()); err != nil {
		return nil, err
	}
	if w.Resume.given {
		session, err := gitgang.Open(gitgang.Folder(p.repo.Dir, c.Env), w.Resume.id)
		if err != nil {
			return nil, err
		}
		session.Close()
		options.Resume = session.ID
	}
	options.OneTurn = c.Caller == agents.BossName
	return w.start(ctx, c, p.place, flow.Request{Kind: gitgang.PanelKind, Commands: panel.Commands(), Hint: "Ask the panel, or type /"}, options, options.Agents...)
}

// Oneshot has several agents do one task, and merges the best.
type Oneshot struct {
	Words     []string         `arg:"" optional:"" name:"task" help:"The task."`
	Task      string           `placeholder:"TEXT" help:"The task, as a flag."`
	Agents    []string         `xor:"who" placeholder:"MODEL" help:"Who works. The default is gemini, claude and codex, as far as they are installed."`
	Solo      string           `xor:"who" placeholder:"MODEL" help:"One agent, and no reviewer."`
	Reviewer  string           `placeholder:"MODEL" help:"Who reviews. The default is codex."`
	Check     []string         `sep:"none" placeholder:"CMD" help:"A command that must pass, in place of the project's own checks; repeat for more."`
	Rounds    int              `default:"3" help:"The most rounds of work and review, from 1 to 10."`
	PR        *bool            `name:"pr" negatable:"" help:"Push the merge branch and open a pull request. The default is to ask, or with no terminal, no."`
	Timeout   *config.Duration `placeholder:"D" help:"The limit for each agent's turn. The default is 25m."`
	TimeoutMs uint             `name:"timeoutMs" hidden:""`
	WorkRoot  string           `aliases:"workRoot" placeholder:"DIR" help:"Where the worktrees go."`
	DryRun    bool             `help:"Say what would run, and start nothing."`
	GangModels
	Flowing
}

// Do implements Command.
func (w *Oneshot) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	task := strings.TrimSpace(w.Task + " " + strings.Join(w.Words, " "))
	if task == "" || w.Rounds < 1 || w.Rounds > 10 {
		return nil, command.Usage("give a task, and from 1 to 10 rounds")
	}
	if w.PR != nil && *w.PR {
		if err := c.NeedUser("open a pull request"); err != nil {
			return nil, err
		}
	}
	if len(w.Check) > 0 || w.WorkRoot != "" {
		if err := c.MayGrant("name a command for ggboss to run, or a folder for it to write in"); err != nil {
			return nil, err
		}
	}
	if w.TimeoutMs > 0 {
		w.Timeout = &config.Duration{Duration: time.Duration(w.TimeoutMs) * time.Millisecond}
	}
	p, err := w.settings(ctx, c, w.Flowing, w.Timeout, 25*time.Minute)
	if err == nil {
		err = p.needCommit(ctx)
	}
	if err != nil {
		return nil, err
	}
	if dirty, err := p.repo.Status(ctx, flow.OwnPaths()...); err != nil || dirty != "" {
		return nil, cmp.Or(err, agents.Refuse("a one-shot needs a clean tree; commit or stash these first:\n%s", agents.Clip(dirty, 1000)))
	}
	options := oneshot.Options{Task: task, Checks: w.Check, Rounds: w.Rounds, Settings: p.Settings, PR: w.PR}
	if w.WorkRoot != "" {
		options.WorkRoot = c.Env.Folder(p.Dir, w.WorkRoot)
	}
	if w.Solo != "" {
		w.Agents = []string{w.Solo}
	} else if options.Reviewer, err = p.chooseOr(w.Reviewer, false, p.Reviewers()...); err != nil {
		return nil, err
	}
	if options.Agents, options.Missing, err = p.chooseAll(w.Agents); err != nil {
		return nil, err
	}
	if c.Passing = w.DryRun; w.DryRun {
		checks, err := p.FindChecks(ctx, "HEAD", w.Check)
		if err != nil {
			return nil, err
		}
		return command.Say("Would have %s do this in %s, for up to %d rounds. Reviewer: %s. Checks: %q.\n%s", options.Agents, p.repo.Dir, w.Rounds, cmp.Or(options.Reviewer.String(), "none"), checks.Commands(), task), nil
	}
	return w.start(ctx, c, p.place, flow.Request{Kind: gitgang.OneshotKind}, options, options.Agents...)
}

// StartFlow is the parameters of the boss's workflow tools. The rest are the defaults: the boss names no command to run, and nothing to publish.
type StartFlow struct {
	taskcmd.OfProject
	Task   string   `required:"" help:"The task or the question, in full. The agents see nothing else of your conversation."`
	Models []string `sep:"none" help:"The models, as TOOL:MODEL, if the user has named any. For a pair: the coder, then the reviewer."`

	Workflow string `kong:"-"`
}

// Do implements Command.
func (s *StartFlow) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	b, err := c.NeedBoss()
	dir := ""
	if err == nil {
		dir, err = b.Folder(s.Project)
	}
	if err != nil {
		return nil, err
	}
	invocation, err := c.Table.Parse(workflowArgv(s.Workflow, dir, s.Task, s.Models), command.Shell)
	if err != nil {
		return nil, err
	}
	return invocation.Do(ctx, c)
}

// workflowArgv is the command that gives a workflow a task in a folder.
func workflowArgv(workflow, dir, task string, models []string, flags ...string) []string {
	argv := append([]string{workflow, "--dir=" + dir}, flags...)
	flag := func(name, value string) {
		if strings.TrimSpace(value) != "" {
			argv = append(argv, name+"="+value)
		}
	}
	switch workflow {
	case "pair":
		roles := slices.Concat(models, []string{"", ""})
		flag("--coder", roles[0])
		flag("--reviewer", roles[1])
	case "run", "fusion":
		flag("--roster", strings.Join(models, ","))
		flag("--request", task)
		return argv
	default:
		for _, model := range models {
			flag("--agents", model)
		}
	}
	return append(argv, "--", task)
}
