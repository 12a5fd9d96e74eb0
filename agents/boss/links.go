package boss

import (
	"context"
	"fmt"
	"slices"

	"ggboss/agents"
	"ggboss/agents/feed"
	"ggboss/agents/scheduler"
	"ggboss/config"
)

// linkFollower returns what to call when the links have been saved. It starts the
// workers of new links, and stops those of removed ones once they are at rest.
func (b *Boss) linkFollower() func() {
	options := b.settings()
	known, _ := scheduler.Linked(options.Store, options.Env) // a broken file was reported by whoever needed it
	return func() {
		now, err := scheduler.Linked(options.Store, options.Env)
		if err != nil {
			b.Chat.Add(feed.Entry{Kind: feed.ProblemEntry, Text: err.Error() + "; the workers stay as they are"})
			return
		}
		for _, project := range known {
			if worker := b.scheduler.WorkerIn(project); worker != nil && !slices.Contains(now, project) {
				b.team.Go("an unlinked worker", func(ctx context.Context) { b.retire(ctx, worker.Name, project) })
			}
		}
		added := slices.DeleteFunc(slices.Clone(now), func(p config.Project) bool { return slices.Contains(known, p) })
		known = now
		b.problem(b.scheduler.AddProjects(added, false))
	}
}

func (b *Boss) retire(ctx context.Context, name agents.Name, project config.Project) {
	_, err := b.team.AwaitAgent(ctx, name, func(a *agents.Agent) bool { return !a.Busy() && !b.scheduler.IsJudging(name) })
	options := b.settings()
	if now, _ := scheduler.Linked(options.Store, options.Env); err != nil || slices.Contains(now, project) {
		return
	}
	if pane := b.team.Pane(name); pane != nil {
		if draft, _ := pane.Draft(); draft != "" {
			b.Chat.Add(feed.Entry{Kind: feed.NoticeEntry, Text: fmt.Sprintf("%s is no longer linked. It holds a draft of yours, so drop it yourself.", name)})
			return
		}
	}
	b.Chat.Add(feed.Entry{Kind: feed.NoticeEntry, Text: fmt.Sprintf("%s is no longer linked, so its worker has stopped.", name)})
	b.problem(b.team.Drop(name))
}
