package site

import (
	"cmp"
	"context"
	"strings"

	"ggboss/agents/forge"
	"ggboss/agents/lane"
)

func (v *visit) forge() forge.Forge { return forge.Forge{Dir: v.repo.Checkout().Dir, Env: v.Env} }

// propose pushes a checked commit as the lane's branch, and opens a pull request unless that has one.
// It replaces only a commit that ggboss has pushed there.
func (b *batch) propose(ctx context.Context, e entry) error {
	if err := b.forge().Check(); err != nil {
		return err
	}
	branch, seen := cmp.Or(e.Branch, "ggboss/"+string(e.ID)), e.Request.Pushed
	if marked := b.repo.Marked(ctx, string(e.ID)); marked != seen && marked != "" { // a crash may have come before or after its push
		if there, _ := b.repo.Fetch(ctx, branch); there == marked {
			seen = marked
		}
	}
	if err := b.repo.Mark(ctx, string(e.ID), e.landing); err != nil {
		return err
	}
	if err := b.repo.Push(ctx, e.landing, branch, seen); err != nil {
		return err
	}
	address := e.Request.URL
	if address == "" {
		title, body, _ := strings.Cut(b.messageOf(ctx, e.Lane), "\n")
		var err error
		if address, err = b.forge().Open(ctx, forge.Request{Branch: branch, Base: b.base, Title: title, Body: strings.TrimSpace(body)}); err != nil {
			return err
		}
	}
	b.settle(e.Lane, Outcome{Fate: Proposed, Commit: e.landing, URL: address})
	return nil
}

func (v *visit) watch(ctx context.Context, l lane.Lane) (Report, error) {
	news, err := v.forge().News(ctx, l.Request.URL, l.Request.Pushed, l.IsTold)
	report := Report{News: news}
	if err == nil && (news.Merged != "" || news.HasConflict) {
		report.Change.Fork, err = v.repo.Fetch(ctx, l.Base)
	}
	return report, err
}
