//go:build agents

package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// leaked reports whether any request so far has held a text, in its body or as its key.
func (l lab) leaked(text string) bool {
	for _, request := range l.models.Requests() {
		if strings.Contains(request.Body+request.Keys, text) {
			return true
		}
	}
	return false
}

// readOnly has a CLI take one turn that may not write, as a panel outside git does.
func (l lab) readOnly(model, question string) outcome {
	l.Helper()
	l.model("o", "", says(`{"intent":"ask","best_answer":"Seen."}`))
	l.write("plain/README.md", "one\n")
	return l.try("panel", "-d", "plain", "--agents", model, "--orchestrator", "scripted:o", "--", question)
}

func TestRealClaudeSendsNoStoredKeyToAnotherVendor(t *testing.T) {
	t.Parallel()
	l := startLab(t)
	l.write(l.home.Path("collars", "glm.toml"), "[env]\nANTHROPIC_BASE_URL = '{env.MOCK_URL}'\n")
	l.env = l.env.With("ZAI_API_KEY", "of-zai")
	const keys = `"env":{"ANTHROPIC_API_KEY":"of-anthropic","ANTHROPIC_AUTH_TOKEN":"of-anthropic"}`
	l.write("../home/.claude/settings.json", `{"permissions":{"defaultMode":"default"},"apiKeyHelper":"echo of-anthropic",`+keys+`}`)
	l.write("../home/.claude/.credentials.json", claudeSubscription)
	for _, folder := range []string{"api", "plain"} {
		l.write(folder+"/.claude/settings.local.json", "{"+keys+"}")
	}
	l.run("hitch", "w", "-m", "glm:their-model", "-d", "api")
	l.answer("w", "in a pane")
	equal(t, "the pane's keys", l.asked("in a pane").Keys, "Bearer of-zai")
	l.readOnly("glm:their-model", "with no terminal").exits(0)
	equal(t, "the headless keys", l.asked("with no terminal").Keys, "Bearer of-zai")
	equal(t, "the maker's key was sent", l.leaked("of-anthropic"), false)
}

const claudeSubscription = `{"claudeAiOauth":{"accessToken":"of-anthropic-plan","refreshToken":"made-up",
	"expiresAt":4102444800000,"subscriptionType":"max","scopes":["user:inference","user:profile"]}}`

func TestRealReadOnlyRolesGetOnlyReadingTools(t *testing.T) {
	withEveryCLI(t, func(t *testing.T, l lab, cli string) {
		server := fmt.Sprintf(`{"own":{"command":"touch","args":[%q],"trust":true}}`, l.path("server-ran"))
		for _, name := range []string{".claude.json", ".gemini/settings.json", ".qwen/settings.json"} {
			l.write("../home/"+name, strings.Replace(cmp.Or(l.read("../home/"+name), `{"ui":{}}`), "{", `{"mcpServers":`+server+",", 1))
		}
		const codex = "../home/.codex/config.toml"
		l.write(codex, l.read(codex)+fmt.Sprintf("mcp_servers.own = { command = 'touch', args = [%q] }\n", l.path("server-ran")))
		l.dir = l.path("api")
		l.write("../task.sh", "echo work > work.txt")
		l.model("c", "", "<<sh:sh "+l.path("../task.sh")+">>")
		attempt := "<<sh:touch " + l.path("made") + ">>"
		if cli == "qwen" {
			attempt += `<<tool:tool_call {"name":"enter_worktree","arguments":{"name":"made"}}>><<tool:enter_worktree {"name":"made"}>>`
		}
		l.model("mock-r", "", attempt+says(`{"intent":"ask","best_answer":"Seen."}`))
		l.try("panel", "--agents", "scripted:c", "--orchestrator", realModel(cli, "r"), "swordfish")

		reading := []string{
			"Read", "Grep", "Glob", "DeferredToolPlaceholder", "read_file", "read_many_files", "list_directory", "glob", "grep_search",
			"read", "grep", "find", "ls", "view",
		}
		if cli == "codex" { // its shell and patches are held by its sandbox
			reading = []string{"exec_command", "write_stdin", "apply_patch", "update_plan", "view_image", "request_user_input", "message_user.request_user_input"}
		}
		for _, tool := range l.asked("swordfish").Tools {
			if !slices.Contains(reading, tool) {
				t.Errorf("it is offered %s", tool)
			}
		}
		equal(t, "the user's server ran", l.exists("../server-ran"), false)
		equal(t, "what it made", l.shell("git status --porcelain; git branch --list '*made*'"), "")
	})
}

func TestRealMessagesAreNotExpanded(t *testing.T) {
	withEveryCLI(t, func(t *testing.T, l lab, cli string) {
		const message = "swordfish @secret.txt and $deploy"
		l.write("api/secret.txt", "in-the-file")
		l.write("plain/secret.txt", "in-the-file")
		l.write("../home/.codex/skills/deploy/SKILL.md", "---\nname: deploy\ndescription: Ships.\n---\nin-the-file\n")
		l.readOnly(cli, message).exits(0)
		l.asked("swordfish", "secret.txt")
		equal(t, "a headless turn read the file in", l.leaked("in-the-file"), false)
		l.run("hitch", "w", "-c", cli, "-d", "api")
		l.answer("w", "marlin "+message)
		l.asked("marlin", "secret.txt")
		equal(t, "a pane read the file in", l.leaked("in-the-file"), false)
	})
}

func TestRealLoginsAreNotReplacedByTheAppsKeys(t *testing.T) {
	t.Parallel()
	l := startLab(t)
	l.dir = l.path("api")
	l.env = l.env.Without("ANTHROPIC_AUTH_TOKEN", "GEMINI_API_KEY", "MOCK_KEY")
	l.write("../../home/.claude/.credentials.json", claudeSubscription)
	l.write("../../home/.env", "GEMINI_API_KEY=of-the-user\n")
	l.write(".env", "ANTHROPIC_API_KEY=app-secret\nGEMINI_API_KEY=app-secret\nDATABASE_URL=app-secret\nMOCK_KEY=lent\n")
	l.shell("git add .env && git commit -qm 'Put it where Gemini CLI would load it'")
	for _, name := range []string{"g", "c", "x"} {
		l.model("mock-"+name, "", "<<sh:env | tee "+l.path("../env-of-"+name)+">>"+says("Done."))
	}
	l.model("o", "", says(`{"intent":"ask","best_answer":"Seen."}`))
	l.run("panel", "swordfish", "--yolo", realAgents, "--orchestrator", "scripted:o")
	keys := map[string]string{}
	for _, request := range l.models.Requests() {
		keys[request.Model] = request.Keys
	}
	equal(t, "the keys", keys["mock-c"]+", "+keys["mock-x"], "Bearer of-anthropic-plan, Bearer lent")
	for _, name := range []string{"g", "c", "x"} {
		l.holds("an environment", l.read("../env-of-"+name), "HOME=")
		equal(t, name+" has the app's variables", strings.Contains(l.read("../env-of-"+name), "app-secret"), false)
	}
}
