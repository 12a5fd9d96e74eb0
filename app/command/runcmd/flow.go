// Package runcmd has the commands that start workflows, and those for what they leave behind.
package runcmd

import (
	"cmp"
	"context"
	"os"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/flow"
	"ggboss/agents/flow/fusion"
	"ggboss/agents/flow/gitgang"
	"ggboss/agents/flow/oneshot"
	"ggboss/agents/flow/pair"
	"ggboss/agents/flow/panel"
	"ggboss/agents/git"
	"ggboss/agents/scheduler"
	"ggboss/app/command"
	"ggboss/config"
)

// Flowing is the flags that every workflow has.
type Flowing struct {
	Dir    string `short:"d" help:"The folder. The default is this one or, in the workspace, the focused project."`
	Detach bool   `help:"Start the run and return."`
	Yolo   *bool  `negatable:"" help:"Let the agents that write skip their permission prompts. The default is your answer for the repository, else no."`

	// yes is set when the user has typed --yes.
	yes bool
	// run is set when the backlog has given the command, for a lane.
	run agents.RunID
}

// place is where a workflow would run.
type place struct {
	flow.Seats
	repo git.Repo
}

func (f Flowing) place(ctx context.Context, c *command.Call) (place, error) {
	if f.Dir == "" && c.Focus == agents.BossName && c.Project() == "" && len(c.Team.State().Workers()) > 1 {
		return place{}, agents.Refuse("say which project: set the scope with Tab, or give --dir")
	}
	dir := c.Folder(f.Dir)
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

// Workflows has every kind, for the engine.
func Workflows() map[string]func() flow.Workflow {
	return map[string]func() flow.Workflow{
		gitgang.PairKind:    func() flow.Workflow { return new(pair.Options) },
		gitgang.PanelKind:   func() flow.Workflow { return new(panel.Options) },
		gitgang.OneshotKind: func() flow.Workflow { return new(oneshot.Options) },
		fusion.Kind:         func() flow.Workflow { return new(fusion.Options) },
	}
}

// start runs a workflow. With a terminal it opens the workspace on it; without one, it waits for the result.
func (f Flowing) start(ctx context.Context, c *command.Call, p place, request flow.Request, workflow flow.Workflow, writers ...collar.Choice) (_ command.Result, err error) {
	if request.Consent, err = f.consentFor(ctx, c, p, writers); err != nil {
		return nil, err
	}
	isShown := c.Workspace || c.HasTerminal && !c.FromPane()
	request.ID, request.Dir, request.ByAgent = c.RunID(), p.Dir, c.FromPane()
	if f.run != "" {
		request.ID, request.Consent.Starter = f.run, agents.Name(scheduler.Sender().Name)
	}
	request.Scripted = !isShown && !f.Detach && c.Caller != agents.BossName
	request.Consent.Watched = isShown && !f.Detach
	if caller := c.Self(); caller != nil {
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
	return c.Follow(ctx, run)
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
	gitgang.Settings
}

func (g GangModels) settings(ctx context.Context, c *command.Call, f Flowing, timeout *config.Duration, fallback time.Duration) (p gangPlace, err error) {
	if p.place, err = f.place(ctx, c); err != nil {
		return p, err
	}
	if p.Settings, err = gitgang.LoadSettings(cmp.Or(p.repo.Dir, p.Dir), c.Env); err != nil {
		return p, agents.Refuse("%w", err)
	}
	models := map[string]string{}
	flags := []string{g.ModelGemini, g.ModelClaude, g.ModelCodex}
	for i, tool := range gitgang.Tools() {
		models[tool] = cmp.Or(flags[i], p.Models[tool])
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
		named = gitgang.Tools()
	}
	for _, name := range named {
		if cli, _ := p.Team.Collars.Get(name); usual && cli != nil && cli.IsUnserved(p.Env) {
			missing, err = append(missing, name), agents.Refuse("%s has no login that works; see ggboss doctor", name)
		} else if model, refusal := p.choose(name, false); refusal == nil {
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
