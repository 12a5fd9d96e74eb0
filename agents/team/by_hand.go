package team

import (
	"context"
	"os/exec"

	"ggboss/agents"
	"ggboss/agents/driver"
	"ggboss/agents/driver/terminal"
	"ggboss/agents/git"
	"ggboss/config"
)

// Typed is a command that the user has typed in a shell's pane. Its process will become the CLI.
type Typed struct {
	Program string
	Args    []string
	Dir     string
	Env     config.Environment
	PID     int
}

// TakeUp makes a shell's pane the agent of a CLI that is typed there, and returns the command to run in its place.
// With nil, it should run as it was typed.
func (t *Team) TakeUp(ctx context.Context, name agents.Name, typed Typed) (*exec.Cmd, error) {
	m, _, err := t.member(name)
	if err != nil {
		return nil, err
	}
	m.life.Lock()
	defer m.life.Unlock()
	shell, cli := t.State().Agent(name), t.Collars.ForTyped(typed.Program, typed.Args)
	pane, isHere := t.Pane(name).(*terminal.Pane)
	if cli == nil || !isHere || shell == nil || !shell.IsProgram() || shell.Kind != "" || shell.Run != "" || shell.Lane != "" || shell.StartedBy != "" {
		return nil, nil
	}
	spec := shell.Spec
	spec.Shell = &agents.Shell{Args: shell.Args, Dir: shell.Dir, CLI: typed.PID}
	spec.Collar, spec.Args, spec.Dir = cli.Name, typed.Args, typed.Dir
	spec.Account = agents.Account{Variable: cli.Account, Folder: typed.Env.Get(cli.Account)}
	spec.YoloByArgs = cli.SkipsWithoutYolo(spec) || cli.SkipsBySettings(typed.Env)
	if !git.IsOutside(spec.Dir) {
		spec.Base, _ = git.Repo{Dir: spec.Dir, Env: typed.Env}.Resolve(ctx, "HEAD") // there may be no commit yet
	}
	p, err := t.plan(Hitch{Env: withoutShims(typed.Env)}, spec)
	if err != nil {
		return nil, err
	}
	cmd, err := cli.Command(p.Launch)
	if err != nil {
		return nil, err
	}
	if !cli.TakesBrief() {
		t.setPreface(m, p.Brief+"\n")
	}
	return cmd, t.handOver(m, pane, p, t.host(m, shell.Launch))
}

func (t *Team) setPreface(m *member, preface string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	m.preface = preface
	t.remember(m)
}

func (t *Team) handOver(m *member, pane *terminal.Pane, p plan, host driver.Host) error {
	if err := t.Change(p.Name, func(spec *agents.Spec) { *spec = p.Spec }); err != nil {
		return err
	}
	next := pane.HandOver(t.paneSpec(p, host))
	t.mu.Lock()
	defer t.mu.Unlock()
	m.driver = next
	m.nudge()
	t.publish()
	return nil
}

// backToShell is for when a CLI that was typed has ended. What still waits for it is cancelled, since a shell would run it.
func (t *Team) backToShell(host driver.Host) {
	name, _, isCurrent := t.Caller(host.Launch)
	m, _, _ := t.member(name)
	if !isCurrent || m == nil {
		return
	}
	m.life.Lock()
	defer m.life.Unlock()
	agent := t.State().Agent(name)
	pane, isHere := t.Pane(name).(*terminal.Pane)
	if agent == nil || agent.Shell == nil || agent.Launch != host.Launch || !isHere {
		return
	}
	var p plan
	p.Spec = agents.Spec{Name: name, Folder: agent.Folder, Args: agent.Shell.Args, Dir: agent.Shell.Dir, Showing: agent.Showing, Size: agent.Size, Guest: agent.Guest}
	t.logged("go back to a shell", t.handOver(m, pane, p, host))
	t.setPreface(m, "")
	t.mu.Lock()
	defer t.mu.Unlock()
	t.doubtAccepted(name)
	for _, message := range t.state.Agent(name).Inbox {
		if message.Receipt == agents.Queued {
			t.note(agents.Event{Type: agents.MessageCancelled, Agent: name, ID: message.ID, Reason: "its CLI has ended, and the pane is a shell again"})
		}
	}
}
