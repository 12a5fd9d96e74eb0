package fusionconfig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"ggboss/agents/collar"
	"ggboss/config"
)

// tree makes a folder from pairs of name and text.
func tree(t *testing.T, files ...string) string {
	t.Helper()
	root := t.TempDir()
	for pair := range slices.Chunk(files, 2) {
		path := filepath.Join(root, pair[0])
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		if err := os.WriteFile(path, []byte(pair[1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func load(t *testing.T, root string, env ...string) Config {
	t.Helper()
	r, err := Load(root, "", env)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func fails(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

func TestFileMergesOverDefaults(t *testing.T) {
	root := tree(t, "go.mod", "", FileName, `{
		"agent_presets": {"slow": {"tool": "codex", "model": "m", "oss": true, "localProvider": "lmstudio", "persona": "Terse.", "timeoutMinutes": 1.5, "mood": 1}},
		"rosters": {"ours": ["slow", "claude-opus"]}, "default_roster": "ours", "synth_rotation": ["or:a/b@c", "absent"],
		"manifest": {"build": null, "start": "x", "e2e": "make e2e", "provision": ["./.env"], "compose": {"dbPort": 1}},
		"max_rounds": "2", "max_retries": 0, "security_audit": true, "conventions": false, "max_round": 1, "$schema": ""}`)
	r := load(t, root)
	same(t, "numbers", []int{r.MaxParallel, r.MaxIterations, r.MaxRounds, r.MaxRetries, r.MinLanes, r.Manifest.PortBase, r.Manifest.Compose.DBPortBase}, []int{3, 4, 2, 0, 1, 4300, 5440})
	same(t, "commands", []string{r.Manifest.Build, r.Manifest.Test, r.Manifest.E2E, r.Manifest.Provision[0]}, []string{"", "go test ./...", "make e2e", ".env"})
	same(t, "proposed", r.Proposed, false)
	same(t, "synthesizers", r.Synthesizers, []string{"or-a-b-c", "absent"})
	same(t, "notes", strings.ReplaceAll(strings.Join(r.Notes, "\n"), r.Path, ""), `: manifest.start is never run; have a check start what it needs
 line 2: there is no setting "agent_presets.slow.mood"; it is ignored
 line 4: there is no setting "manifest.compose.dbPort"; it is ignored
 line 5: there is no setting "max_round"; it is ignored`)
	lanes, _ := r.Lanes("")
	r.Synthesizers, r.Notes = []string{"Slow", "gptoss", "absent"}, nil
	r.Rotate(lanes)
	same(t, "the rotation", r.Synthesizers, []string{"slow", "gptoss", "absent"})
	same(t, "its notes", r.Notes, []string{r.Path + `: synth_rotation names "absent", which is none of the lanes (slow, claude-opus); another takes its turn`})
	same(t, "lanes", lanes, []Lane{
		{"slow", collar.Choice{Collar: "lmstudio", Model: "m"}, "lmstudio:m", "Terse.", 90 * time.Second, true},
		{ID: "claude-opus", Model: collar.Choice{Collar: "claude", Model: "opus"}, Label: "claude:opus"},
	})
	same(t, "rosters", len(r.Rosters), 8)
	for name := range r.Rosters {
		_, err := r.Lanes(name)
		same(t, name, err, nil)
	}
}

func TestSourcesInOrder(t *testing.T) {
	root := tree(t, FileName, `{"max_rounds": 4, "max_parallel_agents": 9}`, "env.json", `{"max_rounds": 5}`, "flag.json", `{"max_rounds": 6}`)
	r := load(t, root, timeoutVar+"=2", parallelVar+"=7")
	same(t, "file and variables", fmt.Sprint(r.MaxRounds, r.MaxParallel, r.Timeout, r.LocalTimeout), "4 7 2m0s 1h0m0s")
	same(t, "variable", load(t, root, pathVar+"=env.json").MaxRounds, 5)
	r, _ = Load(root, "flag.json", config.Environment{pathVar + "=env.json"})
	same(t, "flag", r.MaxRounds, 6)
	same(t, "no file", load(t, tree(t)).Path, "")
	_, err := Load(root, "gone.json", nil)
	fails(t, err, "gone.json")
	for _, name := range []string{timeoutVar, parallelVar} {
		_, err = Load(root, "", config.Environment{name + "=NaN"})
		fails(t, err, name)
	}
}

func TestBadFilesNameThePlace(t *testing.T) {
	for body, want := range map[string]string{
		`"max_rounds" 2`:                                 "line 2",
		`"max_rounds": "two"`:                            "line 2: the value max_rounds",
		`"Max_Rounds": 0`:                                "line 2: max_rounds must",
		`"total_timeout_minutes": 1e99`:                  "line 2: total_timeout_minutes",
		`"default_roster": "x"`:                          "line 2: default_roster",
		`"manifest": {"provision": ["a/../../b"]}`:       "line 2: manifest.provision",
		`"manifest": {"provision": [".git/config"]}`:     "line 2: manifest.provision",
		`"manifest": {"compose": {"urlEnv": "URL"}}`:     "line 2: manifest.compose.urlTemplate",
		`"agent_presets": {"a": {"model": "something"}}`: "line 2: agent_presets.a.tool",
	} {
		_, err := Load(tree(t, FileName, "{\n"+body+"\n}"), "", nil)
		fails(t, err, FileName+" "+want)
	}
}

func TestProposals(t *testing.T) {
	const scripts = `{"scripts": {"build": "tsc", "test": "jest"}}`
	for want, files := range map[proposal][]string{
		{}: {"README.md", ""},
		{"", "go build -o /dev/null ./...", "go test ./..."}:              {"go.mod", "", "package.json", scripts},
		{"", "cargo build", "cargo test"}:                                 {"Cargo.toml", ""},
		{"npm ci", "npm run build", "npm test"}:                           {"package.json", scripts, "package-lock.json", ""},
		{"pnpm install --frozen-lockfile", "pnpm run build", "pnpm test"}: {"package.json", scripts, "pnpm-lock.yaml", ""},
		{"yarn install --frozen-lockfile", "yarn run build", "yarn test"}: {"package.json", scripts, "yarn.lock", ""},
		{"npm install --no-package-lock", "", ""}:                         {"package.json", `{"scripts": {"test": "echo no test specified && exit 1"}}`},
		{"uv sync --frozen", "", "uv run python -m pytest"}:               {"pyproject.toml", "[tool.pytest]", "uv.lock", ""},
		{"", "", "python3 -m unittest discover -s tests"}:                 {"tests/test_a.py", "import unittest"},
		{"", "make all", "make check"}:                                    {"Makefile", "test := 1\n.PHONY: build\nall check: a\n", "package.json", "{}"},
	} {
		r := load(t, tree(t, files...))
		same(t, "commands", proposal{r.Manifest.Setup, r.Manifest.Build, r.Manifest.Test}, want)
		same(t, "proposed", r.Proposed, true)
	}
}

func TestRosters(t *testing.T) {
	r := load(t, tree(t, FileName, `{"agent_presets": {"a.lock": {"tool": "claude"}, "My Agent": {"tool": "claude"}}, "rosters": {"bad": ["claude", "nobody"]}}`))
	r.Choose = collar.Set{Home: config.Home(t.TempDir())}.Choose
	long := "codex:" + strings.Repeat("x", 99)
	for roster, want := range map[string]string{
		"oss:gpt-oss:120b, OR:qwen/Qwen3@b,lms:m,":    "oss-gpt-oss-120b=oss:gpt-oss:120b or-qwen-qwen3-b=openrouter:qwen/Qwen3 lms-m=lmstudio:m",
		"claude,claude,claude@2,claude-opus@high":     "claude=claude claude-3=claude claude-2=claude claude-opus-high=claude:opus@high",
		"sonnet,mine:m@max,a.lock,My Agent,or-glm@ab": "claude-sonnet=claude:sonnet mine-m-max=mine:m@max a-lock=claude my-agent=claude or-glm-ab=openrouter:z-ai/glm-4.6",
		long + "," + long: fmt.Sprintf("codex-%[1]s=%[2]s codex-%[1]s-2=%[2]s", strings.Repeat("x", 54), long),
	} {
		lanes, err := r.Lanes(roster)
		same(t, roster, err, nil)
		var got []string
		for _, lane := range lanes {
			got = append(got, lane.ID+"="+lane.Model.String())
			same(t, "name", config.CheckName("a lane", lane.ID), nil)
			same(t, "branch", exec.Command("git", "check-ref-format", "refs/heads/"+lane.ID).Run(), nil)
		}
		same(t, roster, strings.Join(got, " "), want)
	}
	for roster, want := range map[string]string{
		"claude": "has 1", strings.Repeat("codex,", 17): "has 17", "front": "frontier", "bad": "rosters.bad",
		"claude:--help,codex": "not an agent", "claude:opus codex:gpt-5": "commas",
	} {
		_, err := r.Lanes(roster)
		fails(t, err, want)
	}
}
