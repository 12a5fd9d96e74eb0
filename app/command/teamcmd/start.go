// Package teamcmd has the commands that start, stop, hand over and set up a team.
package teamcmd

import (
	"cmp"
	"context"
	"os"

	"ggboss/agents"
	"ggboss/agents/boss"
	"ggboss/agents/collar"
	"ggboss/agents/discovery"
	"ggboss/agents/feed"
	"ggboss/agents/git"
	"ggboss/agents/scheduler"
	"ggboss/app/client"
	"ggboss/app/command"
	"ggboss/app/command/agentcmd"
	"ggboss/app/command/taskcmd"
	"ggboss/app/scripted"
	"ggboss/config"
)

// Start is the bare command.
type Start struct {
	Project     []string       `short:"p" sep:"none" placeholder:"[NAME=][HOST:]DIR" help:"A project, here or on a host of ssh; repeat for more. The default is the linked projects, else this folder."`
	BossModel   string         `placeholder:"MODEL" help:"The boss's model, as [TOOL:]MODEL[@EFFORT]."`
	WorkerModel string         `placeholder:"MODEL" help:"The workers' model."`
	Yolo        *bool          `negatable:"" help:"Let the workers that this command starts act without asking for permission. One that is brought back keeps what it had."`
	Detach      bool           `help:"Start the team and return."`
	Resume      boss.SessionID `placeholder:"ID" help:"Bring back this session."`
	taskcmd.Pacing
}

// Prepare opens the picker on a first run outside a repository.
func (s *Start) Prepare(c *command.Call) error {
	_, noLinks := os.Stat(c.Place.Home.Path(config.LinksFile))
	if !c.HasTerminal || noLinks == nil || len(s.Project) > 0 || s.Resume != "" || s.Detach || client.ServerPID(c.Place) != 0 {
		return nil
	}
	if _, err := (git.Repo{Dir: c.Dir, Env: c.Env}).Root(context.Background()); err == nil {
		return nil
	}
	if len(discovery.Find(c.Env, c.Place.Home)) == 0 && len(collar.Set{Home: c.Place.Home}.Installed(c.Env)) == 0 {
		return nil // the workspace has more to say: what to install
	}
	_, err := taskcmd.PickLinks(c) // cancelled, it leaves this folder as the project
	return err
}

// Do implements Command.
func (s *Start) Do(_ context.Context, c *command.Call) (command.Result, error) {
	return s.start(c, s.Resume != "")
}

func (s *Start) start(c *command.Call, resumes bool) (command.Result, error) {
	if err := s.Apply(c); err != nil {
		return nil, err
	}
	var projects []config.Project
	var earlier *boss.Session
	var logged agents.Team
	var err error
	running, isNew := c.Host.Boss(), len(c.Team.State().Agents) == 0
	if s.Yolo == nil && c.YoloByVariable() {
		s.Yolo = new(true)
	}
	if resumes && givesWay(c, s.Resume) {
		c.Anew = true
		return nil, nil
	}
	if resumes && !isNew && s.Resume == "" {
		s.reviveStranded(c)
	}
	switch {
	case running != nil:
		if id, _ := running.Session(); s.Resume != "" && s.Resume != id {
			return nil, agents.Refuse("the team %s is in another session; use another --team, or run ggboss down %[1]s first", c.Place.Name)
		} else if (s.BossModel != "" || s.WorkerModel != "") && !running.StartedWith(s.BossModel, s.WorkerModel) {
			return nil, agents.Refuse("the team %s already runs on other models; leave the flags out, and use /model-boss or /model-workers", c.Place.Name)
		}
		if err := s.checkRunningYolo(c); err != nil {
			return nil, err
		}
	case !isNew && len(s.Project) == 0 && s.BossModel == "" && s.Resume == "":
		return attachUnless(c, s.Detach) // a team that was started with no boss
	case resumes:
		found, err := findEarlier(c, s.Resume)
		if err != nil {
			return nil, err
		}
		if s.Resume == "" {
			logged = found.logged
		}
		if err := c.Team.SetPace(c.Team.State().Pace.Over(logged.Pace)); err != nil {
			return nil, err
		}
		if earlier = found.session; earlier == nil {
			return s.revive(c, found.logged)
		}
	}
	if len(s.Project) > 0 || running == nil && (earlier == nil || len(earlier.Team.Agents) == 0) {
		projects, err = s.projects(c)
	}
	if err == nil {
		_, err = c.Host.StartBoss(func() (boss.Options, error) { return s.options(c, earlier, projects) })
	}
	if err == nil {
		err = c.Scheduler().AddProjects(projects, s.Yolo != nil && *s.Yolo)
	}
	if err != nil {
		return nil, err
	}
	s.reviveRuns(c, logged)
	if isNew {
		tellOfIgnored(c)
	}
	if isNew && !resumes {
		offerEarlier(c)
	}
	return attachUnless(c, s.Detach)
}

func (s *Start) options(c *command.Call, earlier *boss.Session, projects []config.Project) (options boss.Options, err error) {
	options = boss.Options{Env: c.Env, Store: c.Place.Home, Earlier: earlier}
	var bossModel, workerModel string
	if earlier != nil {
		bossModel, workerModel = earlier.Models()
	}
	options.Models, err = boss.ChooseModels(c.Team.Collars, c.Env, cmp.Or(s.BossModel, bossModel), cmp.Or(s.WorkerModel, workerModel))
	if err == nil {
		err = s.canSkip(c, options.Models.Worker, projects)
	}
	if earlier != nil && err == nil {
		earlier.Override(options.Models.Worker, s.WorkerModel != "", s.Yolo)
	}
	return options, err
}

func (s *Start) projects(c *command.Call) ([]config.Project, error) {
	var projects []config.Project
	for _, flag := range s.Project {
		name, dir, _ := taskcmd.SplitProject(c, flag)
		projects = append(projects, config.Project{Name: name, Dir: c.Env.Locate(c.Dir, dir)})
	}
	if len(projects) > 0 {
		return projects, nil
	}
	projects, err := scheduler.Linked(c.Place.Home, c.Env)
	if err == nil && len(projects) == 0 {
		projects = []config.Project{{Dir: c.Dir}}
	}
	return projects, err
}

// attachUnless opens the workspace where there is a terminal for it, and otherwise reports the roster.
func attachUnless(c *command.Call, detach bool) (command.Result, error) {
	if !detach && c.HasTerminal && c.Caller == "" {
		c.Attach = &command.Attachment{}
		return nil, nil
	}
	return agentcmd.ListAgents(c.Team.State()), nil
}

// Demo plays the workspace on scripted agents.
type Demo struct {
	Detach bool `help:"Start the demo and return."`
}

// TeamName names the team that it is for.
func (*Demo) TeamName(flag string) string { return cmp.Or(flag, "demo") }

// Do implements Command.
func (d *Demo) Do(_ context.Context, c *command.Call) (command.Result, error) {
	if b := c.Host.Boss(); b != nil && b.Label() == scripted.Label {
		return attachUnless(c, d.Detach)
	} else if len(c.Team.State().Agents) > 0 {
		return nil, agents.Refuse("the team %s has real agents; give the demo another with --team", c.Place.Name)
	}
	stage, err := scripted.SetStage(c.Env)
	if err != nil {
		return nil, err
	}
	c.Host.RemoveOnStop(stage.Dir)
	if err := c.Team.SetPace(agents.Pace{Lanes: 4, Land: config.LandAuto}); err != nil {
		return nil, err
	}
	b, err := c.Host.StartBoss(func() (boss.Options, error) {
		return boss.Options{
			Models: boss.Models{Boss: stage.Model, Worker: stage.Model}, Env: stage.Env, Store: config.Home(stage.Dir), Label: scripted.Label,
		}, nil
	})
	if err != nil {
		return nil, err
	}
	b.Chat.Add(feed.Entry{Kind: feed.NoticeEntry, Text: scripted.Welcome})
	if err := c.Scheduler().AddProjects(stage.Projects, false); err != nil {
		return nil, err
	}
	if _, err := c.Team.Send(agents.BossName, agents.Message{From: agents.Sender{Name: "user", Origin: agents.FromUser}, Text: scripted.Opening}); err != nil {
		return nil, err
	}
	return attachUnless(c, d.Detach)
}

// Up starts a team with no boss.
type Up struct {
	Name agents.Name `arg:"" optional:"" default:"lead" help:"The lead's name."`
	agentcmd.Launching
	Detach bool `help:"Start the team and return."`
	NoLead bool `help:"Start the team with no agent."`
}

// Do implements Command.
func (u *Up) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	if len(c.Team.State().Agents) == 0 {
		offerEarlier(c)
	}
	if !u.NoLead && c.Team.State().Agent(u.Name) == nil {
		if len(u.Args) == 0 || u.Collar != "" {
			u.Role = cmp.Or(u.Role, "lead")
		}
		ticket, err := u.Hitch(ctx, c, u.Name)
		if err == nil && (u.Detach || !c.HasTerminal) { // attached, the user sees it boot
			_, err = agentcmd.AwaitHitched(ctx, c, u.Name, ticket)
		}
		if err != nil {
			return nil, err
		}
	}
	return attachUnless(c, u.Detach)
}

// Attach opens the workspace.
type Attach struct {
	Focus agents.Name `placeholder:"NAME" help:"The agent to focus."`
	Zoom  bool        `help:"Give that agent the whole screen."`
}

// Do implements Command.
func (a *Attach) Do(_ context.Context, c *command.Call) (command.Result, error) {
	switch {
	case !c.HasTerminal:
		return nil, agents.Refuse("attach needs a terminal; a script can use ggboss roster and ggboss capture")
	case c.Caller != "":
		return nil, agents.Refuse("this is the pane %s, and a workspace cannot show itself; use another terminal", c.Caller)
	case a.Focus != "":
		if _, err := c.Team.Agent(a.Focus); err != nil {
			return nil, err
		}
	}
	c.Attach = &command.Attachment{Focus: a.Focus, Zoom: a.Zoom}
	return nil, nil
}
