package evidence

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestOtherToolsSetupsAreRead(t *testing.T) {
	tests := []struct {
		read       func(source) []string
		name, text string
		want       []string
	}{
		{conductorSetup, "conductor.json", "\ufeff{\"scripts\": {\"setup\": \"npm ci\", \"run\": \"npm start\"}}", []string{"npm ci"}},
		{conductorSetup, ".conductor/settings.toml", "[scripts]\r\nsetup = 'make deps'\r\n", []string{"make deps"}},
		{conductorSetup, "conductor.json", "{broken", nil},
		{cursorSetup, ".cursor/worktrees.json", `{"setup-worktree": ["a"], "setup-worktree-unix": ["b", "c"]}`, []string{"b", "c"}},
		{cursorSetup, ".cursor/worktrees.json", `{"setup-worktree": "worktrees.json"}`, []string{"./.cursor/worktrees.json"}},
		{workmuxSetup, ".workmux.yaml", "post_create:\n  - <global>\n  - mise use\npre_merge: [x]\n", []string{"mise use"}},
		{worktrunkSetup, ".config/wt.toml", "post-start = 'serve'\n[pre-start]\nenv = 'cp {{ repo_path }}/.env .'\n", []string{`cp "$GGBOSS_ROOT"/.env .`}},
		{worktrunkSetup, ".config/wt.toml", "pre-start = 'rm -r {{ unknown }}/x'\n", nil},
	}
	for _, test := range tests {
		dir := t.TempDir()
		path := filepath.Join(dir, test.name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(test.text), 0o600)); err != nil {
			t.Fatal(err)
		}
		if got := test.read(disk(dir)); !slices.Equal(got, test.want) {
			t.Errorf("%s with %q gives %q, want %q", test.name, test.text, got, test.want)
		}
	}
}
