package team

import (
	"ggboss/agents"
	"ggboss/agents/driver"
	"ggboss/agents/evidence"
	"ggboss/agents/git"
	"ggboss/agents/journal"
	"ggboss/config"
	"ggboss/vt"
)

// RemoteSpec is a launch on another machine, where a team of its own runs the agent.
type RemoteSpec struct {
	Host driver.Host
	// Agent is how it stands here.
	Agent *agents.Agent
	// Env is the user's on this machine. It is for ssh, and stays here.
	Env   config.Environment
	Brief string
	// Starts is set if the agent may be launched there anew, should it be gone.
	Starts   bool
	Size     vt.Size
	Terminal vt.Options
}

// Folder returns where an agent works. env is for git, if that is on this machine.
func (t *Team) Folder(name agents.Name, env config.Environment) evidence.Folder {
	_, d, _ := t.member(name)
	if folder, elsewhere := d.(evidence.Folder); elsewhere {
		return folder
	}
	switch agent := t.State().Agent(name); {
	case agent == nil:
		return evidence.Unreachable{Cause: unknown(name)}
	case agent.Host != "":
		return evidence.Unreachable{Cause: ended(agent)}
	default:
		snapshots := git.Snapshots{Repo: git.Repo{Dir: agent.Dir, Env: t.ForChecks(env)}, Store: t.Place.Path("snapshots")}
		return evidence.Here{Snapshots: snapshots, Home: t.Place.Home}
	}
}

// LinkTo returns the driver of an agent that runs on a host, or nil. A project's own worker comes first, since that stays.
func (t *Team) LinkTo(host string) driver.Driver {
	state := t.State()
	for _, agent := range append(state.Workers(), state.Agents...) {
		if _, d, err := t.running(agent.Name); err == nil && agent.Host == host {
			return d
		}
	}
	return nil
}

// Serial is that of the latest event.
func (t *Team) Serial() int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.serial
}

// Follow calls visit with each of an agent's events after a serial: first those in the log, then reached
// with the agent and the serial after them, and then each new one. The later calls are made under the team's lock.
func (t *Team) Follow(name agents.Name, after int64, visit func(agents.Event), reached func(*agents.Agent, int64)) (stop func(), err error) {
	catchUp := func() error {
		return journal.Since(t.Place.Log(), after, func(event agents.Event, _ []byte) {
			if event.Serial > after {
				if after = event.Serial; event.Agent == name {
					visit(event)
				}
			}
		})
	}
	if err := catchUp(); err != nil { // the bulk, without holding up the team
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if after < t.serial {
		err = catchUp()
	}
	if agent := t.state.Agent(name); agent == nil {
		return nil, unknown(name)
	} else if err == nil {
		reached(agent, t.serial)
	}
	return t.addObserver(func(event agents.Event, _ agents.Team) {
		if event.Agent == name {
			visit(event)
		}
	}), err
}
