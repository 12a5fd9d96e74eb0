package runcmd

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/flow"
	"ggboss/agents/flow/fusion"
	"ggboss/app/command"
	"ggboss/config"
)

// Rostering is the flags that choose a run's lanes.
type Rostering struct {
	Roster string `placeholder:"NAME|MODEL,…" help:"A named roster, or a comma list of models."`
	Config string `short:"c" placeholder:"FILE" help:"The config file. The default is the repository's pangloss.config.json."`
}

// Fuse is a fusion run.
type Fuse struct {
	Words   []string `arg:"" optional:"" name:"request" help:"The change that you want. With none, you are asked."`
	Request string   `short:"r" placeholder:"TEXT" help:"The same, as a flag."`
	Rostering
	Rounds         uint    `placeholder:"N" help:"The most rounds. The default is the config's, or 3."`
	Timeout        float64 `placeholder:"MIN" help:"The limit for one model call or check, in minutes."`
	LocalTimeout   float64 `placeholder:"MIN" help:"The same, for a local model."`
	Overnight      bool    `help:"No limit on any call or check."`
	KeepWorktrees  bool    `help:"Keep the losing lanes' worktrees too."`
	Yes            bool    `short:"y" help:"Approve the plan unasked, and let the lanes skip their permission prompts."`
	NonInteractive bool    `help:"Ask nothing, and print progress in place of the workspace. The plan is approved; only --yes or --yolo skips prompts."`
	Resume         string  `xor:"id" placeholder:"ID" complete:"fusion session" help:"Go on with a run that was stopped."`
	RunID          string  `xor:"id" name:"run-id" placeholder:"ID" help:"The new run's id."`
	Flowing
}

// Do implements Command.
func (w *Fuse) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	text := strings.TrimSpace(w.Request + " " + strings.Join(w.Words, " "))
	switch {
	case len(w.Words) == 1 && !strings.Contains(w.Words[0], " "):
		return nil, command.Usage("%q is not a command; a request of one word takes --request", w.Words[0])
	case w.NonInteractive && text == "" && w.Resume == "":
		return nil, command.Usage("--non-interactive needs --request")
	case w.Resume != "" && text+w.Roster+w.Config != "":
		return nil, command.Usage("a resumed run keeps its request, roster and config; leave those out")
	case w.Rounds > 100 || !(w.Timeout >= 0 && w.LocalTimeout >= 0):
		return nil, command.Usage("--rounds is at most 100, and no timeout is negative")
	}
	p, err := w.place(ctx, c)
	if err == nil {
		err = p.needCommit(ctx)
	}
	var options fusion.Options
	if err == nil && w.Resume != "" {
		options, err = w.resumed(&p)
	} else if err == nil {
		options, err = w.fresh(ctx, c, &p, text)
	}
	if err != nil {
		return nil, err
	}
	share, err := options.Settings.Manifest.ShareAt(p.repo.Dir, c.Env, c.Team.Collars)
	if err != nil {
		return nil, agents.Refuse("%w", err)
	}
	p.Env = share.Env
	for _, lane := range options.Lanes {
		if err := p.Check(lane.Model, false); err != nil {
			return nil, agents.Refuse("the lane %s cannot run: %w; choose others with --roster%s", lane.ID, err, p.readyRoster())
		}
	}
	minutes := func(n float64) time.Duration { return time.Duration(min(n, 1e6) * float64(time.Minute)) }
	r := &options.Settings
	r.MaxRounds, r.Timeout, r.LocalTimeout = cmp.Or(int(w.Rounds), r.MaxRounds), cmp.Or(minutes(w.Timeout), r.Timeout), cmp.Or(minutes(w.LocalTimeout), r.LocalTimeout)
	options.Yes = options.Yes || w.Yes || w.NonInteractive
	options.Overnight, options.KeepWorktrees = options.Overnight || w.Overnight, options.KeepWorktrees || w.KeepWorktrees
	c.HasTerminal = c.HasTerminal && !w.NonInteractive
	w.yes = w.Yes
	var writers []collar.Choice
	for _, lane := range options.Lanes {
		writers = append(writers, lane.Model)
	}
	return w.start(ctx, c, p, flow.Request{Kind: fusion.Kind}, options, writers...)
}

func (w *Fuse) fresh(ctx context.Context, c *command.Call, p *place, text string) (o fusion.Options, err error) {
	id := cmp.Or(w.RunID, fusion.NewID())
	if err := config.CheckName("a run", id); err != nil || strings.Contains(id, ".") {
		return o, command.Usage("%q cannot name a run; use letters, digits, '_' and '-'", id)
	} else if _, err := fusion.Find(p.repo.Dir, id); err == nil {
		return o, agents.Refuse("there is a run %s already; go on with it by --resume, or choose another id", id)
	}
	o.Text, o.Folder, o.BaseBranch = text, fusion.Folder(filepath.Join(fusion.Runs(p.repo.Dir), id)), p.repo.Branch(ctx)
	if o.Settings, o.Lanes, err = w.Load(c, p.repo.Dir); err != nil {
		return o, agents.Refuse("%w", err)
	}
	o.Notes = slices.Clone(o.Settings.Notes)
	if dirty, _ := p.repo.Status(ctx, flow.OwnPaths()...); dirty != "" {
		o.Notes = append(o.Notes, "Your uncommitted changes are not in the lanes, which start from the last commit.")
	}
	if o.Base, err = p.repo.Resolve(ctx, "HEAD"); err != nil {
		return o, err
	}
	found, err := flow.Seats{Team: c.Team, Dir: p.repo.Dir, Env: c.Env}.FindChecks(ctx, o.Base, nil)
	o.Settings.TakeChecks(found)
	return o, err
}

func (w *Fuse) resumed(p *place) (o fusion.Options, err error) {
	if o.Folder, err = fusion.Find(p.repo.Dir, w.Resume); err != nil {
		return o, err
	}
	release, err := o.Folder.Hold()
	if err != nil {
		return o, err
	}
	release()
	o.Request, err = o.Folder.Request()
	o.IsResumed = true
	o.Notes = []string{"This run is resumed. What it had finished is not done again."}
	return o, err
}
