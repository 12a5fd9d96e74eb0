package evidence

import (
	"context"
	"encoding/json"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"ggboss/agents/git"
	"ggboss/config"
)

// Setup prepares a new worktree. Dir is where its commands run, by path from the repository's top.
type Setup struct {
	Commands []string `json:",omitempty"`
	Dir      string   `json:",omitempty"`
}

// FindSetup proposes a project's setup: what the repository has written for another tool, or else what its lock files call for.
func FindSetup(ctx context.Context, project git.Snapshots, base string, checks Checks) (Setup, error) {
	tree, err := openTree(ctx, project, base)
	if err != nil {
		return Setup{}, err
	}
	for _, read := range []func(source) []string{conductorSetup, cursorSetup, workmuxSetup, worktrunkSetup} {
		if commands := withoutBlanks(read(tree)); len(commands) > 0 {
			return Setup{commands, "."}, tree.err
		}
	}
	dir, err := Judge{Snapshots: project, Checks: checks}.workDir(ctx)
	return Setup{checks.setups(), dir}, err
}

// Run runs the commands in a worktree, up to the first that fails, and returns that. env has the lane's variables.
func (s Setup) Run(ctx context.Context, top, branch string, env config.Environment) (failed *Run) {
	root, port := env.Get(config.RootVar), env.Get(config.PortVar)
	for name, value := range map[string]string{ // what those other tools give
		"CONDUCTOR_ROOT_PATH": root, "CONDUCTOR_WORKSPACE_PATH": top, "CONDUCTOR_PORT": port, "CONDUCTOR_WORKSPACE_NAME": path.Base(branch),
		"ROOT_WORKTREE_PATH": root, "WM_PROJECT_ROOT": root, "WM_WORKTREE_PATH": top, "WM_HANDLE": path.Base(branch), "GGBOSS_BRANCH": branch,
	} {
		env = env.With(name, value)
	}
	for _, command := range s.Commands {
		if run := Check(ctx, command, filepath.Join(top, s.Dir), env); run.Exit != 0 {
			return run
		}
	}
	return nil
}

// document reads a file of any of the three formats. One that cannot be read suggests nothing.
func document(files source, name string) gjson.Result {
	text := strings.TrimPrefix(files.text(name), "\ufeff")
	decode := map[string]func([]byte, any) error{".toml": toml.Unmarshal, ".yaml": yaml.Unmarshal, ".json": json.Unmarshal}[path.Ext(name)]
	var value any
	if decode([]byte(text), &value) != nil {
		return gjson.Result{}
	}
	encoded, _ := json.Marshal(value)
	return gjson.ParseBytes(encoded)
}

// commandsIn lists the texts of a value, at any depth.
func commandsIn(value gjson.Result) (commands []string) {
	if value.Type == gjson.String {
		return []string{strings.TrimSpace(value.Str)}
	}
	if value.Type == gjson.JSON {
		for _, inner := range value.ForEach {
			commands = append(commands, commandsIn(inner)...)
		}
	}
	return commands
}

func conductorSetup(files source) []string {
	if commands := commandsIn(document(files, ".conductor/settings.toml").Get("scripts.setup")); len(commands) > 0 {
		return commands
	}
	return commandsIn(document(files, "conductor.json").Get("scripts.setup"))
}

func cursorSetup(files source) []string {
	settings := document(files, ".cursor/worktrees.json")
	setup := settings.Get("setup-worktree-unix")
	if !setup.Exists() {
		setup = settings.Get("setup-worktree")
	}
	if script := path.Join(".cursor", setup.Str); setup.Type == gjson.String && files.has(script) {
		return []string{shellquote.Join("./" + script)}
	}
	return commandsIn(setup)
}

func workmuxSetup(files source) (commands []string) {
	for _, command := range commandsIn(document(files, ".workmux.yaml").Get("post_create")) {
		if command != "<global>" {
			commands = append(commands, command)
		}
	}
	return commands
}

var placeholder = pattern(`\{\{\s*(.*?)\s*\}\}`)

// worktrunkSetup leaves out post-start, which is for servers that never end. A template that is not known rules the file out.
func worktrunkSetup(files source) []string {
	settings := document(files, ".config/wt.toml")
	commands := append(commandsIn(settings.Get("post-create")), commandsIn(settings.Get("pre-start"))...)
	variables := map[string]string{
		"repo_path": config.RootVar, "repo_root": config.RootVar, "primary_worktree_path": config.RootVar,
		"worktree_path": "WM_WORKTREE_PATH", "branch": "GGBOSS_BRANCH", "branch|sanitize": "WM_HANDLE", "branch|hash_port": config.PortVar,
	}
	for i := range commands {
		commands[i] = placeholder().ReplaceAllStringFunc(commands[i], func(hole string) string {
			if name := variables[strings.ReplaceAll(strings.Trim(hole, "{}"), " ", "")]; name != "" {
				return strconv.Quote("$" + name)
			}
			return hole
		})
		if placeholder().MatchString(commands[i]) || strings.Contains(commands[i], "{%") {
			return nil
		}
	}
	return commands
}
