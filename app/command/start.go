package command

import (
	"cmp"
	"context"
	"os"
	"strings"

	"ggboss/agents"
	"ggboss/agents/boss"
	"ggboss/app/scripted"
	"ggboss/config"
)

// Start is the bare command.
type Start struct {
	Project     []string `short:"p" sep:"none" placeholder:"[NAME=]DIR" help:"A project; repeat for more. The default is the linked projects, else this folder."`
	BossModel   string   `placeholder:"MODEL" help:"The boss's model, as [TOOL:]MODEL[@EFFORT]."`
	WorkerModel string   `placeholder:"MODEL" help:"The workers' model."`
	Yolo        bool     `help:"Let workers act without asking for permission."`
	Detach      bool     `help:"Start the team and return."`
}

// Do implements Command.
func (s *Start) Do(_ context.Context, c *Call) (Result, error) {
	running, hadBoss := len(c.Team.State().Agents) > 0, c.Host.Boss() != nil
	if hadBoss && (s.BossModel != "" || s.WorkerModel != "") && !c.Host.Boss().StartedWith(s.BossModel, s.WorkerModel) {
		return nil, agents.Refuse("the team %s already runs on other models; leave the flags out, or run ggboss down %[1]s first", c.Place.Name)
	}
	if !running || len(s.Project) > 0 || s.BossModel != "" {
		projects, err := s.projects(c)
		if err != nil {
			return nil, err
		}
		b, err := c.Host.StartBoss(func() (boss.Options, error) {
			models, err := boss.ChooseModels(c.Team.Collars, c.Env, s.BossModel, s.WorkerModel)
			return boss.Options{Models: models, Yolo: s.Yolo, Env: c.Env, Store: c.Place.Home}, err
		})
		if err == nil && (!hadBoss || len(s.Project) > 0) {
			err = b.AddProjects(projects)
		}
		if err != nil {
			return nil, err
		}
	}
	return c.attachUnless(s.Detach)
}

func (s *Start) projects(c *Call) ([]config.Project, error) {
	var projects []config.Project
	for _, flag := range s.Project {
		name, dir, named := strings.Cut(flag, "=")
		if _, err := os.Stat(c.Env.Folder(c.Dir, flag)); !named || err == nil || strings.Contains(name, "/") {
			name, dir = "", flag // a folder may have = in its name
		}
		projects = append(projects, config.Project{Name: name, Dir: c.Env.Folder(c.Dir, dir)})
	}
	if len(projects) > 0 {
		return projects, nil
	}
	projects, err := c.Place.Home.Links()
	for i := range projects {
		projects[i].Dir = c.Env.Folder(string(c.Place.Home), projects[i].Dir)
	}
	if err == nil && len(projects) == 0 {
		projects = []config.Project{{Dir: c.Dir}}
	}
	return projects, err
}

// attachUnless opens the workspace where there is a terminal for it, and otherwise reports the roster.
func (c *Call) attachUnless(detach bool) (Result, error) {
	if !detach && c.HasTerminal && c.Caller == "" {
		c.Attach = &Attachment{}
		return nil, nil
	}
	return ListAgents(c.Team.State()), nil
}

// Demo plays the workspace on scripted agents.
type Demo struct {
	Detach bool `help:"Start the demo and return."`
}

func (*Demo) team(flag string) string { return cmp.Or(flag, "demo") }

// Do implements Command.
func (d *Demo) Do(_ context.Context, c *Call) (Result, error) {
	if b := c.Host.Boss(); b != nil && b.Label() == scripted.Label {
		return c.attachUnless(d.Detach)
	} else if len(c.Team.State().Agents) > 0 {
		return nil, agents.Refuse("the team %s has real agents; give the demo another with --team", c.Place.Name)
	}
	stage, err := scripted.SetStage(c.Env)
	if err != nil {
		return nil, err
	}
	c.Host.RemoveOnStop(stage.Dir)
	b, err := c.Host.StartBoss(func() (boss.Options, error) {
		return boss.Options{Models: boss.Models{Boss: stage.Model, Worker: stage.Model}, Env: stage.Env, Store: config.Home(stage.Dir), Label: scripted.Label}, nil
	})
	if err != nil {
		return nil, err
	}
	b.Chat.Add(boss.Entry{Kind: boss.NoticeEntry, Text: scripted.Welcome})
	if err := b.AddProjects(stage.Projects); err != nil {
		return nil, err
	}
	if _, err := c.Team.Send(agents.BossName, agents.Message{From: agents.Sender{Name: "user", Origin: agents.FromUser}, Text: scripted.Opening}); err != nil {
		return nil, err
	}
	return c.attachUnless(d.Detach)
}

// Up starts a team with no boss.
type Up struct {
	Name agents.Name `arg:"" optional:"" default:"lead" help:"The lead's name."`
	Launching
	Detach bool `help:"Start the team and return."`
	NoLead bool `help:"Start the team with no agent."`
}

// Do implements Command.
func (u *Up) Do(ctx context.Context, c *Call) (Result, error) {
	if !u.NoLead && c.Team.State().Agent(u.Name) == nil {
		if len(u.Args) == 0 || u.Collar != "" {
			u.Role = cmp.Or(u.Role, "lead")
		}
		ticket, err := u.hitch(ctx, c, u.Name)
		if err == nil && (u.Detach || !c.HasTerminal) { // attached, the user sees it boot
			_, err = awaitHitched(ctx, c, u.Name, ticket)
		}
		if err != nil {
			return nil, err
		}
	}
	return c.attachUnless(u.Detach)
}

// Attach opens the workspace.
type Attach struct {
	Focus agents.Name `placeholder:"NAME" help:"The agent to focus."`
	Zoom  bool        `help:"Give that agent the whole screen."`
}

// Do implements Command.
func (a *Attach) Do(_ context.Context, c *Call) (Result, error) {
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
	c.Attach = &Attachment{Focus: a.Focus, Zoom: a.Zoom}
	return nil, nil
}
