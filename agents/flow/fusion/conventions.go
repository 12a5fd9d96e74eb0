package fusion

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"ggboss/agents"
	"ggboss/agents/flow"
	"ggboss/config"
)

const (
	conventionsFile = ".pangloss/conventions.md"
	// sourcesMark begins a guide that ggboss has written, with a hash of the documents. One without it is the user's, and stands.
	sourcesMark       = "<!-- distilled from "
	mostDocument      = 6000
	mostDocuments     = 18000
	conventionsPrompt = `Distil this repository's conventions into a short guide for someone who is about to change it. You cannot change anything.
Where the documents and the history differ, the documents hold. Answer with one JSON object: {"guide": "the rules, in Markdown"}`
)

// conventions returns the guide as a section of a prompt. The run goes on without one that cannot be had.
func (f *fusion) conventions(ctx context.Context) string {
	if !f.Settings.Conventions {
		return ""
	}
	guide, err := step(ctx, f, "conventions", func() (string, error) { return f.distil(ctx) })
	if err != nil && ctx.Err() == nil {
		f.run.Warn(fmt.Errorf("the lanes get no guide to the conventions: %w", err))
	}
	if guide == "" {
		return ""
	}
	return "\n\n# The repository's conventions\n\n" + flow.Excerpt(guide, mostDocuments)
}

func (f *fusion) distil(ctx context.Context) (string, error) {
	documents, history := f.documents(ctx), f.reviewFixes(ctx)
	mark := fmt.Sprintf("%s%.6x -->\n", sourcesMark, sha256.Sum256([]byte(documents)))
	path := filepath.Join(f.run.Repo.Dir, conventionsFile)
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() { // a link from a clone could lead to a key
		cached, err := config.ReadFile(path)
		if guide := strings.TrimPrefix(string(cached.Text), mark); err != nil || !strings.HasPrefix(guide, sourcesMark) {
			return guide, err
		}
	}
	if documents+history == "" {
		return "", errors.New("the repository has no document on them, and no commit that answers a review")
	}
	dir, err := f.view(ctx, "code", f.Base)
	if err != nil {
		return "", err
	}
	f.phase("reading the conventions")
	type reply struct{ Guide string }
	said, err := ask(ctx, f, f.synthesizer(), "conventions", conventionsPrompt+documents+history, dir, flow.JSON(func(r *reply) error {
		if strings.TrimSpace(r.Guide) == "" {
			return errors.New("the guide is empty")
		}
		return nil
	}))
	if err == nil {
		f.run.Warn(renameio.WriteFile(path, []byte(mark+said.Guide+"\n"), 0o600, renameio.WithTempDir(filepath.Dir(path))))
	}
	return said.Guide, err
}

// documents are read from the base, and not from the checkout.
func (f *fusion) documents(ctx context.Context) string {
	var all strings.Builder
	for name := range strings.FieldsSeq(`AGENTS.md CLAUDE.md GEMINI.md CONVENTIONS.md CONTRIBUTING.md STYLE.md STYLEGUIDE.md .cursorrules
		.github/CONTRIBUTING.md .github/copilot-instructions.md docs/CONTRIBUTING.md docs/conventions.md docs/style.md .editorconfig`) {
		if text, err := f.run.Repo.TextAt(ctx, f.Base, name); err == nil {
			fmt.Fprintf(&all, "\n\n# %s\n\n%s", name, agents.Clip(text, mostDocument))
		}
	}
	return agents.Clip(all.String(), mostDocuments)
}

func (f *fusion) reviewFixes(ctx context.Context) string {
	log, _ := f.run.Repo.SubjectsWith(ctx, f.Base, "review|feedback|nit:|style|lint") // with no history, the documents serve
	if strings.TrimSpace(log) == "" {
		return ""
	}
	return "\n\n# Commits that answer reviews\n\n" + agents.Clip(log, mostDocument)
}
