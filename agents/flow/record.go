package flow

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/flow/gang"
)

// Begin starts the session that a pair, a panel or a one-shot is logged in.
func (r *Run) Begin(meta gang.Metadata) (*gang.Session, error) {
	session, err := gang.Create(gang.Folder(r.Repo.Dir, r.Env), meta)
	if err != nil {
		return nil, fmt.Errorf("start a session: %w", err)
	}
	return session, nil
}

// Stamp is a time and a few random digits, for a branch's name.
func Stamp() string { return time.Now().Format("20060102-150405-") + agents.NewID()[:6] }

// Roles names each model by its CLI, with a number for a second of the same.
func Roles(models []collar.Choice) []string {
	var names []string
	for _, model := range models {
		name := model.Collar
		for n := 2; slices.Contains(names, name); n++ {
			name = fmt.Sprintf("%s-%d", model.Collar, n)
		}
		names = append(names, name)
	}
	return names
}

// Status is an agent's ending, in the words of GitGang's logs.
func Status(err error) string {
	switch {
	case errors.Is(err, ErrTimeout):
		return "timeout"
	case err != nil:
		return "failed"
	}
	return "ok"
}

// InWorktree is what an agent is told that works on a branch of its own.
const InWorktree = `You work in a git worktree of your own, on a branch of your own. Stay inside it. Do not push, switch branches or rewrite history, and end no process that you did not start. Nobody can answer a question, so decide for yourself. What you leave in the folder is committed for you.`
