package flow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/flow/gitgang"
)

// Begin opens the session that a pair, a panel or a one-shot is logged in. The first time, it makes that.
func (r *Run) Begin(ctx context.Context, meta gitgang.Metadata) (*gitgang.Session, error) {
	var session *gitgang.Session
	id, err := Step(ctx, r, "session", func() (id string, err error) {
		if session, err = gitgang.Create(r.Sessions(), meta); err != nil {
			return "", fmt.Errorf("start a session: %w", err)
		}
		return session.ID, nil
	})
	switch {
	case err != nil && session != nil:
		session.Close()
		return nil, err
	case err != nil:
		return nil, err
	case session == nil:
		return gitgang.Open(r.Sessions(), id)
	}
	return session, nil
}

// LogOnce adds a record to the run's session, as a step.
func (r *Run) LogOnce(step string, record gitgang.Record) { r.Once(step, func() { r.Log(record) }) }

// Sessions is the folder of its repository's sessions.
func (r *Run) Sessions() string { return gitgang.Folder(r.Repo.Dir, r.Env) }

// Stamp is a time and a few random digits, for a branch's name.
func Stamp() string { return time.Now().Format("20060102-150405-") + agents.NewID()[:6] }

// Stamp is the same, as a step.
func (r *Run) Stamp(ctx context.Context, step string) (string, error) {
	return Step(ctx, r, step, func() (string, error) { return Stamp(), nil })
}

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

// StatusOf is how an agent's work has ended.
func StatusOf(err error) gitgang.Status {
	switch {
	case errors.Is(err, ErrTimeout):
		return gitgang.TimedOut
	case err != nil:
		return gitgang.Failed
	}
	return gitgang.OK
}

// InWorktree is what an agent is told that works on a branch of its own.
const InWorktree = `You work in a git worktree of your own, on a branch of your own. Stay inside it. Do not push, switch branches or rewrite history, and end no process that you did not start. Nobody can answer a question, so decide for yourself. What you leave in the folder is committed for you.`
