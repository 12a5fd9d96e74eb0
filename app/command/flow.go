package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/flow"
	"ggboss/agents/flow/fusion"
	"ggboss/agents/flow/gang"
	"ggboss/agents/flow/oneshot"
	"ggboss/agents/flow/pair"
	"ggboss/agents/flow/panel"
	"ggboss/agents/git"
	"ggboss/config"
)

// Flowing is the flags that every workflow has.
type Flowing struct {
	Dir    string `short:"d" help:"The folder. The default is this one or, in the workspace, the focused project."`
	Detach bool   `help:"Start the run and return."`
	Yolo   *bool  `negatable:"" help:"Let the agents that write skip their permission prompts. The default is your answer for the repository, else no."`

	// yes is set when the user has typed --yes.
	yes bool
}

// place is where a workflow would run.
type place struct {
	flow.Seats
	repo git.Repo
}

func (f Flowing) place(ctx context.Context, c *Call) (place, error) {
	if f.Dir == "" && c.Focus == agents.BossName && c.project() == "" && len(c.Team.State().Workers()) > 1 {
		return place{}, agents.Refuse("say which project: set the scope with Tab, or give --dir")
	}
	dir := c.folder(f.Dir)
	if host, _ := config.SplitHost(dir); host != "" {
		return place{}, agents.Refuse("workflows run on this machine, and %s is on another; run ggboss there, or give --dir", dir)
	} else if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return place{}, agents.Refuse("no such folder: %s", dir)
	}
	return place{flow.Seats{Team: c.Team, Dir: dir, Env: c.Env}, flow.Locate(ctx, dir, c.Env)}, nil
}

// needCommit refuses a place that no worktree can be made from.
func (p place) needCommit(ctx context.Context) error {
	if p.repo.Dir == "" {
		return agents.Refuse("%s is not in a git repository; run git init there, and make a commit", p.Dir)
	} else if _, err := p.repo.Resolve(ctx, "HEAD"); err != nil {
		return agents.Refuse("%s has no commit to start from; make one first", p.repo.Dir)
	}
	return nil
}

// Running is the result of a workflow that goes on.
type Running struct {
	Name agents.Name `json:"name"`
}

// Text implements Result.
func (r Running) Text() string {
	return fmt.Sprintf("Started %s. It goes on in the workspace.", r.Name)
}

// Workflows has every kind, for the engine.
func Workflows() map[string]func() flow.Workflow {
	return map[string]func() flow.Workflow{
		gang.PairKind:    func() flow.Workflow { return new(pair.Options) },
		gang.PanelKind:   func() flow.Workflow { return new(panel.Options) },
		gang.OneshotKind: func() flow.Workflow { return new(oneshot.Options) },
		fusion.Kind:      func() flow.Workflow { return new(fusion.Options) },
	}
}

// runID is the same when a command is given again.
func (c *Call) runID() agents.RunID {
	if c.ID == "" {
		return agents.RunID(agents.NewID())
	}
	return agents.RunID(agents.IDOf(c.ID))
}

// start runs a workflow. With a terminal it opens the workspace on it; without one, it waits for the result.
func (f Flowing) start(ctx context.Context, c *Call, p place, request flow.Request, workflow flow.Workflow, writers ...collar.Choice) (_ Result, err error) {
	if request.Consent, err = f.consentFor(ctx, c, p, writers); err != nil {
		return nil, err
	}
	isShown := c.Workspace || c.HasTerminal && !c.FromPane()
	request.ID, request.Dir, request.ByAgent = c.runID(), p.Dir, c.FromPane()
	request.Scripted = !isShown && !f.Detach && c.Caller != agents.BossName
	request.Consent.Watched = isShown && !f.Detach
	if caller := c.self(); caller != nil {
		request.Hops = caller.Turn.Cause().Hops + 1
	}
	var script *flow.Script
	if request.Scripted {
		script = c.Script
	}
	run, err := c.Host.Runs().Start(request, workflow, c.Env, script)
	if err != nil {
		return nil, err
	}
	return c.follow(ctx, run)
}

// rejoin is for a command that has started a run before its server died. It reports false if it has not.
func (c *Call) rejoin(ctx context.Context) (result Result, isFound bool, err error) {
	run, outcome := c.Host.Runs().Rejoin(c.runID(), c.Script)
	switch {
	case run != nil:
		result, err = c.follow(ctx, run)
	case outcome != nil:
		c.Passing = true
		result, err = outcome.Unpack()
	}
	return result, run != nil || outcome != nil, err
}

func (c *Call) follow(ctx context.Context, run *flow.Run) (Result, error) {
	switch {
	case run.Scripted:
		return c.await(ctx, run)
	case c.Workspace:
		c.Then = "focus " + string(run.Name)
		return nil, nil
	case run.Consent.Watched:
		c.Attach = &Attachment{Focus: run.Name}
		return nil, nil
	}
	return Running{run.Name}, nil
}

// ErrCallerGone is why a command's context ends when its client has left.
var ErrCallerGone = errors.New("its caller has gone")

// await ends the run if its caller goes away, and closes its panes once it has ended.
// One that needs a person is left running for them.
func (c *Call) await(ctx context.Context, run *flow.Run) (Result, error) {
	var needy *agents.Agent
	_, err := c.Team.Await(ctx, func(state agents.Team) bool {
		for _, agent := range state.Needy() {
			if agent.Run == run.Name && agent.State == agents.Blocked {
				needy = agent
			}
		}
		return needy != nil || state.Agent(run.Name) == nil || state.Agent(run.Name).State.Ended()
	})
	if needy != nil {
		run.Unwatch()
		return nil, agents.NeedUser("the pane %s needs you (%s); answer it with ggboss attach --focus %[1]s, and the run goes on", needy.Name, needy.Detail)
	}
	if isStopping := err != nil && !errors.Is(context.Cause(ctx), ErrCallerGone); !isStopping {
		c.Passing = true
		_ = c.Team.Drop(run.Name) // someone else may have
	}
	return run.Outcome()
}

// GangModels is GitGang's flags for each CLI's model.
type GangModels struct {
	ModelGemini string `placeholder:"MODEL" help:"Gemini's model."`
	ModelClaude string `placeholder:"MODEL" help:"Claude's model."`
	ModelCodex  string `placeholder:"MODEL" help:"Codex's model."`
}

// gangPlace is a place with its settings, under which flags have been laid.
type gangPlace struct {
	place
	gang.Settings
}

func (g GangModels) settings(ctx context.Context, c *Call, f Flowing, timeout *config.Duration, fallback time.Duration) (p gangPlace, err error) {
	if p.place, err = f.place(ctx, c); err != nil {
		return p, err
	}
	if p.Settings, err = gang.LoadSettings(cmp.Or(p.repo.Dir, p.Dir), c.Env); err != nil {
		return p, agents.Refuse("%w", err)
	}
	models := map[string]string{}
	for tool, flag := range map[string]string{"gemini": g.ModelGemini, "claude": g.ModelClaude, "codex": g.ModelCodex} {
		models[tool] = cmp.Or(flag, p.Models[tool])
	}
	if p.Models, p.Timeout = models, cmp.Or(p.Timeout, fallback); timeout != nil {
		p.Timeout = timeout.Duration
	}
	return p, nil
}

// choose reads a model. A bare tool's name means the model that the settings give it.
func (p gangPlace) choose(text string, live bool) (collar.Choice, error) {
	choice, err := p.Choose(text, live)
	choice.Model = cmp.Or(choice.Model, p.Models[choice.Collar])
	return choice, err
}

// chooseOr is choose, for a role that nobody has named a model for: the first that is installed.
func (p gangPlace) chooseOr(flag string, live bool, usual ...string) (choice collar.Choice, err error) {
	if flag != "" {
		return p.choose(flag, live)
	}
	for _, name := range usual {
		candidate, missing := p.choose(name, live)
		if missing == nil {
			return candidate, nil
		}
		err = cmp.Or(err, missing)
	}
	return choice, err
}

// chooseAll is the named models or, with none, those of the usual three that are installed.
func (p gangPlace) chooseAll(named []string) (models []collar.Choice, missing []string, err error) {
	const most = 16
	if len(named) > most {
		return nil, nil, agents.Refuse("a run takes at most %d agents", most)
	}
	usual := len(named) == 0
	if usual {
		named = []string{"gemini", "claude", "codex"}
	}
	for _, name := range named {
		if model, refusal := p.choose(name, false); refusal == nil {
			models = append(models, model)
		} else if missing, err = append(missing, name), refusal; !usual {
			return nil, nil, err
		}
	}
	if len(models) > 0 {
		err = nil
	}
	return models, missing, err
}
