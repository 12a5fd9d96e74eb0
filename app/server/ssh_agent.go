package server

import (
	"os"
	"sync"

	"ggboss/config"
)

const sshAgentVar = "SSH_AUTH_SOCK"

// sshAgent is a link to the user's ssh agent. Panes get the link, so that it can follow the user to a new login.
type sshAgent struct {
	mu   sync.Mutex
	link string
}

// share puts the link in place of a caller's agent. A caller with another agent than the link's live one keeps its own.
func (a *sshAgent) share(env config.Environment) config.Environment {
	own := env.Get(sshAgentVar)
	if own == "" {
		return env
	}
	if _, err := os.Stat(a.link); err != nil {
		a.follow(env)
	}
	if target, _ := os.Readlink(a.link); target != own {
		return env
	}
	return env.With(sshAgentVar, a.link)
}

// follow points the link at a client's agent, if it has one.
func (a *sshAgent) follow(env config.Environment) {
	a.mu.Lock()
	defer a.mu.Unlock()
	own, next := env.Get(sshAgentVar), a.link+".next"
	if own == "" || own == a.link {
		return
	}
	_ = os.Remove(next)               // a killed server's
	if os.Symlink(own, next) == nil { // with no link, panes get their starter's own agent
		_ = os.Rename(next, a.link)
	}
}
