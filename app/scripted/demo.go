package scripted

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"ggboss/agents/collar"
	"ggboss/config"
)

const demoVar = "GGBOSS_SCRIPTED_DEMO"

// The demo's words.
const (
	Label   = "scripted, no model"
	Welcome = "This is a demo. Its agents are scripted and call no model. The lanes, checks and commits are real, in a temporary repository."
	Opening = "Add a health check, a version route and a rate limit, and update the docs."
)

// Stage is the demo's temporary world. Dir is also its home.
type Stage struct {
	Dir      string
	Projects []config.Project
	Model    collar.Choice
	Env      config.Environment
}

func server(routes string) string {
	return "#!/bin/sh\ncase $1 in\n  /) echo hello ;;\n" + routes + "  *) echo 404 ;;\nesac\n"
}

const (
	healthRoute  = "  /health) echo ok ;;\n"
	versionRoute = "  /version) echo 1.0 ;;\n"
	demoCheck    = "for test in tests/*.sh; do sh $test || { echo FAIL $test; exit 1; }; done\necho ok\n"
)

// SetStage makes the demo's repository.
func SetStage(env config.Environment) (Stage, error) {
	dir, err := os.MkdirTemp(env.Get("TMPDIR"), "ggboss-demo-")
	if err != nil {
		return Stage{}, err
	}
	repo := filepath.Join(dir, "api")
	// None of the user's git settings, such as signing, is for these commits.
	env = env.With(demoVar, "1").With("GIT_CONFIG_GLOBAL", filepath.Join(dir, "gitconfig")).With("GIT_CONFIG_NOSYSTEM", "1")
	stage := Stage{Dir: dir, Projects: []config.Project{{Name: "api", Dir: repo}}, Model: collar.Choice{Collar: "scripted"}, Env: env}
	err = os.MkdirAll(filepath.Join(repo, "tests"), 0o700)
	for name, text := range map[string]string{
		"gitconfig": "[user]\nname = demo\nemail = demo@example.invalid\n[init]\ndefaultBranch = main\n", config.FileName: "[verify]\napi = 'sh check.sh'\n",
		"api/README.md": "# api\n", "api/server.sh": server(""), "api/check.sh": demoCheck, "api/limit": "1000\n",
		"api/tests/root_test.sh": "test $(sh server.sh /) = hello\n", "api/tests/limit_test.sh": "test $(cat limit) -ge 1000\n",
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	cmd := exec.Command("/bin/sh", "-c", "git init -q && git add . && git commit -qm Start")
	cmd.Dir, cmd.Env = repo, env.Without("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
	if output, failure := cmd.CombinedOutput(); err == nil && failure != nil {
		err = fmt.Errorf("the demo needs git: %s", output)
	}
	if err != nil {
		return stage, errors.Join(err, os.RemoveAll(dir))
	}
	return stage, nil
}

func inLane(title string) Step {
	return Step{Tool, fmt.Sprintf(`add_task {"project":"api","title":%q,"description":"Keep it small.","lane":true}`, title)}
}

func finished(words, changed string) Step {
	return Step{Say, fmt.Sprintf("%s\n\nChanged: `%s`\nStatus: DONE", words, changed)}
}

// demoScene is what the agent that this process plays does with a prompt.
func demoScene(prompt string) []Step {
	has := func(text string) bool { return strings.Contains(prompt, text) }
	switch {
	case name() == "boss":
		return bossScene(prompt)
	case has("is also changing"):
		return []Step{{Say, "Noted."}}
	case has("Task: Health check"):
		return []Step{{Think, "One more route will do."}, {Slow, "1"}, {Write, "server.sh " + server(healthRoute)}, {Slow, "3"}, finished("/health answers.", "server.sh")}
	case has("Task: Version route"):
		return []Step{{Slow, "1.5"}, {Write, "server.sh " + server(versionRoute)}, {Slow, "6"}, finished("/version answers.", "server.sh")}
	case has("Resolve the conflicts"):
		return []Step{{Think, "Both routes belong there."}, {Slow, "1.5"}, {Write, "server.sh " + server(healthRoute+versionRoute)}, finished("Both routes are kept.", "server.sh")}
	case has("Task: Rate limit"):
		return []Step{{Slow, "2"}, {Write, "limit 100\n"}, {Slow, "1"}, {Say, "All tests pass.\n\nChanged: `limit`\nVerified: `sh check.sh` passed\nStatus: DONE"}}
	case has("cannot accept this work"):
		return []Step{
			{Think, "The test wants the old limit."}, {Slow, "2"}, {Write, "tests/limit_test.sh test $(cat limit) -ge 100\n"}, {Shell, "sh check.sh"},
			finished("I had not run the tests. One of them held the old limit.", "tests/limit_test.sh"),
		}
	case has("Task: Update the docs"):
		return []Step{{Slow, "1"}, {Ask, "grep ')' server.sh > ROUTES.md"}, finished("The routes are listed.", "ROUTES.md")}
	}
	return []Step{{Slow, "0.5"}, {Say, "That is all that my script has.\n\nStatus: INFO"}}
}

func bossScene(prompt string) []Step {
	has := func(text string) bool { return strings.Contains(prompt, text) }
	switch {
	case has(Opening):
		return []Step{
			{Think, "Four changes, and none has to wait for another."},
			inLane("Health check"), inLane("Version route"), inLane("Rate limit"), inLane("Update the docs"), {Tool, "dispatch_pending"},
			{Say, "Each has a lane. Checked work lands by itself."},
		}
	case has(`project="rate-limit"`):
		return []Step{{Say, "**rate-limit** passes now, but it has changed a test, so it waits for you. `Ctrl-b i` opens the inbox."}}
	case has("[event:"):
		return nil
	}
	return []Step{{Say, "I am a script and cannot read that. `Ctrl-b i` shows what waits for you."}}
}
