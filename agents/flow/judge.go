package flow

import (
	"context"
	"errors"
	"fmt"

	"ggboss/agents/feed"
	"ggboss/agents/flow/gitgang"
	"ggboss/agents/flow/reply"
)

// ErrUnreadable wraps why an answer could not be taken for a verdict.
var ErrUnreadable = errors.New("its answer could not be read")

// Judge asks for an answer that read can make a value of, and gives one chance to repair it.
func Judge[T any](ctx context.Context, s *Seat, turn Turn, read func(answer string) (T, error)) (value T, err error) {
	const mostRetold, mostLogged = 4000, 64 << 10
	prompt := turn.Prompt
	for range 2 {
		answer, failure := s.Ask(ctx, turn)
		if failure != nil {
			return value, failure
		}
		if value, err = read(answer); err == nil {
			return value, nil
		}
		s.run.Box(fmt.Sprintf("%s, unreadable (%s)", s.Name, err), feed.Warning, Excerpt(answer, mostRetold))
		s.run.LogOnce(turn.Step+"/unreadable", gitgang.Record{
			Type: gitgang.UnreadableRecord, Agent: string(s.Name), Status: gitgang.Status(err.Error()), Text: Excerpt(answer, mostLogged),
		})
		turn.Step += "/again"
		turn.Prompt = fmt.Sprintf("%s\n\nYour first answer could not be used: %s. Answer again, in the form that was asked for. It was:\n%s",
			prompt, err, Excerpt(answer, mostRetold))
	}
	return value, fmt.Errorf("%w: %w", ErrUnreadable, err)
}

// JSON is reply.JSON.
func JSON[T any](check func(*T) error) func(string) (T, error) { return reply.JSON(check) }
