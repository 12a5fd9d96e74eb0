package scripted

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"ggboss/agents/collar"
	"ggboss/config"
)

const demoVar = "GGBOSS_SCRIPTED_DEMO"

// The demo's words.
const (
	Label   = "scripted, no model"
	Welcome = "This is a demo. Its agents are scripted and call no model. The server, panes, hooks, MCP tools and files are real, in temporary repositories."
	Opening = "Add a health check to api, and show it on the web status page."
)

// Stage is the demo's temporary world.
type Stage struct {
	Dir      string
	Projects []config.Project
	Model    collar.Choice
	Env      config.Environment
}

// SetStage makes the demo's repositories.
func SetStage(env config.Environment) (Stage, error) {
	dir, err := os.MkdirTemp(env.Get("TMPDIR"), "ggboss-demo-")
	if err != nil {
		return Stage{}, err
	}
	stage := Stage{Dir: dir, Model: collar.Choice{Collar: "scripted"}, Env: env.With(demoVar, "1")}
	for _, name := range []string{"api", "web"} {
		repo := filepath.Join(dir, name)
		stage.Projects = append(stage.Projects, config.Project{Name: name, Dir: repo})
		if err := errors.Join(os.Mkdir(repo, 0o700), os.WriteFile(filepath.Join(repo, "README.md"), []byte("# "+name+"\n"), 0o600)); err != nil {
			return stage, errors.Join(err, os.RemoveAll(dir))
		}
		cmd := exec.Command("/bin/sh", "-c", "git init -q && git add . && git -c user.name=demo -c user.email=demo@example.invalid commit -qm Start")
		cmd.Dir, cmd.Env = repo, []string{"PATH=" + env.Get("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
		_ = cmd.Run() // with no git the demo still plays, in plain folders
	}
	return stage, nil
}

func dispatch(project, message string) Step {
	return Step{Tool, fmt.Sprintf(`prompt_worker {"project":%q,"message":%q}`, project, message)}
}

// demoScene is what the agent that this process plays does with a prompt.
func demoScene(prompt string) []Step {
	has := func(text string) bool { return strings.Contains(prompt, text) }
	switch who := name(); {
	case who == "boss":
		return bossScene(prompt)
	case who == "api" && has("health"):
		return []Step{
			{Think, "The service has no health route yet. I will add one, with a check."}, {Slow, "1"},
			{Write, "health.sh #!/bin/sh\nprintf '{\"status\":\"ok\"}\\n'\n"}, {Slow, "1"},
			{Shell, "sh health.sh | grep ok"}, {Slow, "0.5"},
			{Say, "The health check answers.\n\nChanged: `health.sh`\nVerified: `sh health.sh | grep ok`\nStatus: DONE"},
		}
	case who == "web" && has("status page"):
		return []Step{
			{Think, "A small page that reads /health will do."}, {Slow, "2"},
			{Write, "status.html <h1>Status</h1>\n<p data-source=\"/health\">Checking</p>\n"}, {Slow, "2"},
			{Shell, "grep -c /health status.html"}, {Slow, "0.5"},
			{Say, "The page is there.\n\nChanged: `status.html`\nVerified: `grep -c /health status.html`\nStatus: DONE"},
		}
	}
	return []Step{{Slow, "0.5"}, {Ask, "ls -l"}, {Say, "That is all that my script has.\n\nStatus: INFO"}}
}

func bossScene(prompt string) []Step {
	has := func(text string) bool { return strings.Contains(prompt, text) }
	_, project, _ := strings.Cut(prompt, `project="`)
	project, _, _ = strings.Cut(project, `"`)
	switch {
	case has(Opening):
		return []Step{
			{Think, "Two projects, and neither has to wait for the other."},
			dispatch("api", "Add a health check, and run it."), dispatch("web", "Add a status page that reads /health."),
			{Say, "Both are at work."},
		}
	case has("[event:") && (has("(working)") || has("(blocked)") || !has("Status: DONE")):
		return []Step{{Say, "**" + project + "** has ended its turn."}}
	case has("[event:"):
		return []Step{{Say, "Both are done, and both ran their checks:\n\n```sh\nsh health.sh | grep \"ok\"\n```\n\nType anything, and a worker will ask for your permission."}}
	}
	target := []string{"api", "web"}[max(slices.IndexFunc([]string{"[scope:api]", "[scope:web]"}, has), 0)]
	return []Step{dispatch(target, "List your files."), {Say, "I am a script and cannot read that, so I asked **" + target + "** to list its files. It will need you."}}
}
