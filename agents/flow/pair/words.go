package pair

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/flow"
)

const overruleCommand = "/overrule"

// listen takes the user's words from here on, after those that an earlier server has heard.
// The reviewer gets them with its next prompt.
func (p *pair) listen(ctx context.Context) {
	isWords := func(line flow.Line) bool { return !line.ByAgent && strings.TrimSpace(line.Text) != overruleCommand }
	p.mu.Lock()
	defer p.mu.Unlock()
	earlier := p.run.Listen(ctx, func(line flow.Line) {
		if isWords(line) {
			p.passWords(func() { p.words = append(p.words, remark{"The user", line.Text}) })
		} else if !line.ByAgent {
			p.run.Warn(p.run.Resume(ctx))
		}
	})
	for _, line := range earlier {
		if isWords(line) {
			p.words = append(p.words, remark{"The user", line.Text})
		}
	}
}

func wordStep(n int) string { return fmt.Sprint("word-", n) }

// passWords makes a change, and then gives the coder the user's words that it has not had.
// They wait out a pause, since they would otherwise get ahead of its outcome.
func (p *pair) passWords(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	for ; !p.paused && p.passed < len(p.words); p.passed++ {
		step := wordStep(p.passed)
		message := agents.Message{From: agents.Sender{Name: "user", Origin: agents.FromUser}, Text: p.words[p.passed].text, Now: true}
		p.run.Once(step, func() { p.run.Warn(p.run.Tell(step, p.coder, message)) })
	}
}

// retold marks some of the user's words as passed on, since an instruction has them.
func (p *pair) retold(from, to int) {
	for n := from; n < to; n++ {
		p.run.Once(wordStep(n), func() {})
	}
}

func (p *pair) userWords(from int) []remark {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.words[from:])
}
