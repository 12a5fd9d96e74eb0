package command

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/flow"
	"ggboss/agents/flow/gang"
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

// start runs a workflow. With a terminal it opens the workspace on it; without one, it waits for the result.
func (f Flowing) start(ctx context.Context, c *Call, p place, options flow.Options, body flow.Body, writers ...collar.Choice) (Result, error) {
	var err error
	if options.Consent, err = f.consentFor(ctx, c, p, writers); err != nil {
		return nil, err
	}
	byBoss := c.Caller == agents.BossName
	shown := c.Workspace || c.HasTerminal && !c.FromPane()
	if options.Dir, options.Env, options.ByAgent = p.Dir, p.Env, c.FromPane(); !shown && !f.Detach && !byBoss {
		options.Script = c.Script
	}
	options.Consent.Watched = shown && !f.Detach
	run, err := flow.Start(c.Team, options, body)
	switch {
	case err != nil:
		return nil, err
	case options.Script != nil:
		return await(ctx, c, run)
	case byBoss:
		hops := c.Team.State().Agent(agents.BossName).Turn.Cause().Hops + 1
		c.Team.Go("a run of the boss's", func(context.Context) {
			result, err := run.Outcome()
			if reply := Render(result, err, false); c.Team.Context().Err() == nil {
				c.Host.Boss().TellOfRun(run.Name, reply.Stdout+reply.Stderr, hops)
			}
		})
	case c.Workspace:
		c.Then = "focus " + string(run.Name)
		return nil, nil
	case !f.Detach:
		c.Attach = &Attachment{Focus: run.Name}
		return nil, nil
	}
	return Running{run.Name}, nil
}

// await ends the run if its caller goes away, and closes its panes once it has ended.
// One that needs a person is left running for them.
func await(ctx context.Context, c *Call, run *flow.Run) (Result, error) {
	var needy *agents.Agent
	_, _ = c.Team.Await(ctx, func(state agents.Team) bool {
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
	c.Passing = true
	_ = c.Team.Drop(run.Name) // someone else may have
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
