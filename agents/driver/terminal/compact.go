package terminal

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/driver"
	"ggboss/vt/pty"
)

const compactTime = 5 * time.Minute

// compaction is the signs of a compaction's end that have been seen so far.
type compaction struct{ done, failed int }

// Compact implements Driver.
func (p *Pane) Compact(ctx context.Context) error {
	command := p.collar.Pane.Keys.Compact
	if command == "" {
		return errors.New("its collar has no compact command")
	}
	release, err := p.takeKeyboard(false)
	if err != nil {
		return err
	}
	defer release()
	w, began := &p.witnesses, time.Now()
	holds := func() bool { return p.safe() && strings.HasPrefix(w.draft, command) } // a hint may follow
	if err = p.clearLeftover(ctx); err == nil && p.collar.Pane.Keys.TypesCommands {
		err = errors.Join(p.Write([]byte(command)), p.await(ctx, pasteTime, holds))
	} else if err == nil {
		err = p.pasteText(ctx, command+" ", holds)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", driver.ErrNotSent, err)
	}
	var before compaction
	p.update(func() { before, w.compacting = p.compactions(), true })
	defer p.update(func() { w.compacting = false })
	if _, err := p.submit(ctx, holds, func() bool { return false }); err != nil {
		return err
	}
	release()
	return p.awaitCompaction(ctx, before, began)
}

func (p *Pane) compactions() compaction {
	const rowsAbove = 500
	keys, seen := p.collar.Pane.Keys, compaction{done: p.witnesses.compactions}
	if keys.Compacted.Regexp == nil {
		return seen
	}
	var words []string
	for rows, y := p.Scrollback(rowsAbove), 0; y < rows.Len(); y++ {
		words = append(words, strings.Fields(rows.Row(y).String())...)
	}
	text := strings.Join(words, " ")
	count := func(pattern collar.Pattern) int {
		if pattern.Regexp == nil {
			return 0
		}
		return len(pattern.FindAllStringIndex(text, -1))
	}
	return compaction{seen.done + count(keys.Compacted), count(keys.NotCompacted)}
}

func (p *Pane) awaitCompaction(ctx context.Context, before compaction, began time.Time) error {
	w := &p.witnesses
	confirmed := func() bool { return p.compactions().done > before.done }
	rested := func() bool { return w.signal().state == agents.Idle && w.signal().at.After(began) }
	over := func() bool { return confirmed() || rested() || !w.compacting || p.compactions().failed > before.failed }
	if err := p.await(ctx, compactTime, over); errors.Is(err, pty.ErrClosed) || ctx.Err() != nil {
		return err
	}
	if p.await(ctx, lateHook, confirmed) != nil {
		return errors.New("the CLI did not confirm a compaction; its pane says why")
	}
	_ = p.await(ctx, lateRest, func() bool { return w.signal().state != agents.Working }) // if it does not rest, its state says so
	return nil
}

// AbandonCompaction presses the interrupt key at a compaction that is stuck, and stops waiting for it.
func (p *Pane) AbandonCompaction() (err error) {
	p.update(func() {
		if !p.witnesses.compacting {
			err = agents.Refuse("no compaction is under way")
		} else if err = p.Write([]byte(p.collar.Pane.Keys.Interrupt)); err == nil {
			p.witnesses.compacting = false
		}
	})
	return err
}
