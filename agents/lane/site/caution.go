package site

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/evidence"
	"ggboss/agents/git"
	"ggboss/agents/lane"
	"ggboss/agents/worktree"
	"ggboss/config"
	"ggboss/vt"
)

// A caution is something about a lane's work that its checks cannot show, and that a person has to see before it lands.

func (v *visit) protect(ctx context.Context, l lane.Lane) (Report, error) {
	saved, err := v.repo.Protect(ctx, "your uncommitted work, before a turn of the lane "+string(l.Name))
	return Report{Saved: saved.ID}, err
}

// lost tells what has vanished from the checkout since an entry was saved.
func (v *visit) lost(ctx context.Context, id string) ([]worktree.Loss, error) {
	if id == "" {
		return nil, nil
	}
	loss, err := v.repo.GoneSince(ctx, id)
	if err != nil || !loss.IsGrave() {
		return nil, err
	}
	return []worktree.Loss{loss}, nil
}

// outside lists the changes that lie outside a project's folder, by path from that folder.
func outside(ctx context.Context, project evidence.Here, from git.Snapshot) ([]git.FileChange, error) {
	prefix, err := project.Prefix(ctx)
	if err != nil || prefix == "." {
		return nil, err
	}
	to, err := project.Now(ctx)
	if err != nil {
		return nil, err
	}
	if project.Dir, err = project.Root(ctx); err != nil {
		return nil, err
	}
	whole, err := project.Between(ctx, from, to)
	for i := range whole.Files {
		whole.Files[i].Path, _ = filepath.Rel(prefix, whole.Files[i].Path) // both are from the top
	}
	return slices.DeleteFunc(whole.Files, func(file git.FileChange) bool { return filepath.IsLocal(file.Path) }), err
}

// cautions looks at how a lane's commit stands to its base.
func (v *visit) cautions(ctx context.Context, l lane.Lane, tree *worktree.Tree, change lane.Change) (all []string, err error) {
	if own := tree.OwnCommitIn(ctx, "refs/heads/"+l.Base); own != "" {
		all = append(all, fmt.Sprintf("Its commit %.12s is on %s, and has not come through the queue. Nothing has checked %[2]s since.", own, l.Base))
	}
	undone, err := v.undone(ctx, l, change)
	all = append(all, undone...)
	if command := v.intrusion(); command != "" {
		all = append(all, fmt.Sprintf("It may have changed your checkout's branch, which nothing has checked since: `%s`.", agents.Clip(vt.Plain(v.Env.Conceal(command)), 200)))
	}
	if unpushed := tree.Unpushed(ctx, change.Fork); len(unpushed) > 0 {
		all = append(all, fmt.Sprintf("It needs commits of the submodule %s that no remote has, so nobody else could check it out.", worktree.Few(unpushed)))
	}
	strays, unread := v.strays(ctx, l, tree, change)
	return append(all, strays...), errors.Join(err, unread)
}

// intrusion returns a command of the agent's that has gone to the user's checkout and moved a branch with git, or "".
func (v *visit) intrusion() string {
	checkout := v.repo.Checkout().Dir
	goesThere := regexp.MustCompile(`(\bcd|-C) +["']?(\$\{?` + config.RootVar + `\}?|` + regexp.QuoteMeta(strings.ToValidUTF8(checkout, "")) + `)/?["']?([\s;&)]|$)`)
	movesBranch := regexp.MustCompile(`\bgit (-[Cc] \S+ )*(commit|merge|rebase|cherry-pick|reset|push|pull|am|revert)(\s|$)`)
	for _, tool := range v.Inquiry.Tools {
		if tool.Shell && (tool.Dir == checkout || goesThere.MatchString(tool.Subject)) && movesBranch.MatchString(tool.Subject) {
			return tool.Subject
		}
	}
	return ""
}

// workedElsewhere is for a lane that is empty. With no landing, nothing would check a commit that its agent has made on the base.
func (v *visit) workedElsewhere(ctx context.Context, l lane.Lane, fork string) []string {
	commit := v.repo.MovedBesideQueue(ctx, l.Base, fork)
	if commit == "" {
		return nil
	}
	return []string{fmt.Sprintf("It has changed nothing in its lane, while %s has moved to %.12s outside the queue. If that is its work, nothing has checked it.", l.Base, commit)}
}

// changedSettings names the git settings for landing that are not as they were. Worktrees share them, so an agent's change is the user's too.
func (v *visit) changedSettings(ctx context.Context, l lane.Lane) []string {
	if l.Settings == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(v.settingsSince(ctx, l.Settings)))
}

// settingsSince returns those of git's settings for landing that differ from some earlier ones.
func (v *visit) settingsSince(ctx context.Context, earlier map[string]string) map[string]string {
	now := v.repo.Checkout().LandingSettings(ctx)
	maps.DeleteFunc(now, func(name, digest string) bool { return earlier[name] == digest })
	return now
}
