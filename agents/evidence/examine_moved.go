package evidence

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/git"
	"ggboss/agents/shell"
	"ggboss/config"
)

// movedWork examines the other worktree of the repository in which the agent has last changed files, or returns nil.
func (x *examination) movedWork(ctx context.Context) *examination {
	if x.seen.NoDiff != "" || x.Base.Head == "" || x.InLane {
		return nil
	}
	prefix, err := x.here.Prefix(ctx)
	if err != nil {
		return nil
	}
	for _, top := range x.visitedWorktrees(ctx) {
		there, in := x.here, x.Inquiry
		there.Dir = filepath.Join(top, prefix)
		// The worktree has none of the checkout's uncommitted work, so its base is a commit.
		fork, err := there.MergeBase(ctx, "HEAD", x.Base.Head)
		if err != nil {
			continue
		}
		in.Base, in.Tools = git.Snapshot{Tree: fork, Head: fork}, placed(x.Tools, x.here.Dir)
		moved := there.examine(ctx, in, x.began)
		if moved.seen.NoDiff != "" || slices.ContainsFunc(moved.seen.Files, moved.isRecent) {
			moved.seen.Dir = there.Dir
			return moved
		}
	}
	return nil
}

// placed gives a folder to the calls whose CLI has named none.
func placed(tools []agents.Tool, dir string) []agents.Tool {
	tools = slices.Clone(tools)
	for i := range tools {
		tools[i].Dir = cmp.Or(tools[i].Dir, dir)
	}
	return tools
}

// isRecent reports whether a file was written or removed during the work.
func (x *examination) isRecent(file git.FileChange) bool {
	for _, name := range upwards(file.Path) {
		if info, err := os.Lstat(filepath.Join(x.here.Dir, name)); err == nil {
			return info.ModTime().After(x.began)
		}
	}
	return false
}

// visitedWorktrees lists the tops of the other worktrees that the agent has been in, the latest first.
func (x *examination) visitedWorktrees(ctx context.Context) (visited []string) {
	tops, err := x.here.Worktrees(ctx)
	own, unknown := x.here.Root(ctx)
	if cmp.Or(err, unknown) != nil || len(tops) == 1 {
		return nil
	}
	slices.SortFunc(tops, func(a, b string) int { return len(b) - len(a) }) // one may lie inside another
	for _, place := range slices.Backward(x.places()) {
		if resolved, err := filepath.EvalSymlinks(place); err == nil {
			place = resolved
		}
		at := slices.IndexFunc(tops, func(top string) bool { return inside(top, place+"/") })
		if at >= 0 && tops[at] != own && !slices.Contains(visited, tops[at]) {
			visited = append(visited, tops[at])
		}
	}
	return visited
}

// places lists where the agent has run commands and edited files, in order.
func (x *examination) places() (places []string) {
	for _, tool := range placed(x.Tools, x.here.Dir) {
		switch {
		case tool.Edits():
			places = append(places, config.Resolve(tool.Dir, tool.Subject))
		case tool.Shell:
			for _, command := range shell.Parse(tool.Subject) {
				places = append(places, config.Resolve(tool.Dir, cmp.Or(command.Dir, ".")))
			}
		}
	}
	if x.LastDir != "" {
		places = append(places, x.LastDir)
	}
	return places
}

// weighLeftBehind holds the project's own folder to its checks too, if that has changed beside the worktree.
func (x *examination) weighLeftBehind(ctx context.Context, left *examination) {
	isWorktree := func(file git.FileChange) bool { // one inside the checkout shows there as a file
		info, err := os.Stat(filepath.Join(left.here.Dir, file.Path, ".git"))
		return err == nil && !info.IsDir() && strings.Contains(x.here.Dir+"/", "/"+file.Path+"/")
	}
	if !x.offered || len(x.troubles) > 0 || len(slices.DeleteFunc(left.seen.Files, isWorktree)) == 0 {
		return
	}
	left.own = ReadOwnRuns(nil, left.here.Dir, nil)
	left.check(ctx, len(x.doubts) == 0)
	for _, doubt := range left.doubts {
		x.doubt(Doubt{Reason: "in " + left.here.Dir + ", which has changed too, " + doubt.Reason, Output: doubt.Output})
	}
	x.troubles = append(x.troubles, left.troubles...)
	if len(x.seen.Awaits) == 0 {
		x.seen.Awaits = left.seen.Awaits
	}
}
