package e2e

import (
	"fmt"
	"strings"
	"testing"

	"ggboss/app/command/doctor"
	"ggboss/app/command/runcmd"
)

// scriptedCLI installs a stand-in for a CLI, which answers the question about its login with a script,
// writes down its environment, and then acts as the scripted agent.
func (s *session) scriptedCLI(name, login string) {
	s.standIn(name, fmt.Sprintf(`case $1 in --version) exit;; auth|login) %s; exit;; esac; env >> %s; exec %s "$@"`,
		login, s.path("../env-of-"+name), binary))
	s.collar(name, "[exec]\noutput = 'claude'\nargs = ['scripted-agent', '--exec', '--model', 'a']\n"+
		"read_only = ['--read-only']\nwrite = []\nyolo = []\nlast = []")
}

// saw lists which of the app's variables are in a file that env wrote.
func (s *session) saw(file string) string {
	var seen []string
	for _, name := range []string{"ANTHROPIC_API_KEY", "CODEX_API_KEY", "DATABASE_URL", "STRIPE_SECRET", "NAMED", "FOR_TESTS", "OWN"} {
		if strings.Contains("\n"+s.read(file), "\n"+name+"=") {
			seen = append(seen, name)
		}
	}
	return strings.Join(seen, " ")
}

const (
	subscribed = `echo '{"loggedIn":true,"authMethod":"claude.ai","subscriptionType":"max"}'`
	appEnv     = "ANTHROPIC_API_KEY=app\nCODEX_API_KEY=app\nDATABASE_URL=app\nSTRIPE_SECRET=app\nNAMED=app\nFOR_TESTS=app\n"
)

func TestAnAgentGetsOnlyItsOwnKeyFromDotEnv(t *testing.T) {
	s := start(t)
	s.repos(".")
	s.scriptedCLI("claude", subscribed)
	s.scriptedCLI("codex", "echo Not logged in")
	s.env = s.env.With("OWN", "of-the-shell").With("IS_SANDBOX", "1") // the tests may run as root
	s.write(".env", appEnv)
	s.write("pangloss.config.json", fmt.Sprintf(`{"max_rounds": 1, "max_code_iterations": 1, "manifest": {
		"env": ["NAMED", "ANTHROPIC_API_KEY"], "setup": "env > %s; test $FOR_TESTS"}}`, s.path("../env-of-setup")))
	s.fusionModels([3]string{"a", "b", "c"}, "")
	s.try("fusion", "--yes", "--request", "greet").prints("codex gets CODEX_API_KEY from .env", "gets DATABASE_URL, STRIPE_SECRET")
	equal(t, "what the CLI with a login saw", s.saw("../env-of-claude"), "NAMED OWN")
	equal(t, "what the one without saw", s.saw("../env-of-codex"), "CODEX_API_KEY NAMED OWN")
	equal(t, "what the setup saw", s.saw("../env-of-setup"), "ANTHROPIC_API_KEY NAMED FOR_TESTS OWN")

	rows := map[string]string{}
	for _, check := range decode[doctor.Checks](s.try("doctor", "--roster", "claude,codex", "--json")) {
		rows[check.Name] = check.Detail
	}
	equal(t, "the file's row", rows[".env"], "in a workflow, codex gets CODEX_API_KEY")
	equal(t, "the first lane's login", rows["lane claude, login"], "subscription (max)")
	s.holds("the second lane's login", rows["lane codex, login"], "API key", "from .env")
}

func TestTheSetupNeverSeesTheDatabaseThatComposeReplaces(t *testing.T) {
	s := start(t)
	s.repos(".")
	s.write(".env", appEnv)
	s.write("pangloss.config.json", fmt.Sprintf(`{"manifest": {"env": ["DATABASE_URL"], "setup": "env > %s; echo $DATABASE_URL; false",
		"compose": {"urlEnv": "DATABASE_URL", "urlTemplate": "db:{port}"}}}`, s.path("../env-of-setup")))
	s.fusionModels([3]string{"a", "b", "c"}, "")
	s.try("run", "--yes", "--roster", "scripted:a,scripted:b", "--request", "greet").exits(1)
	s.holds("the setup's environment", s.read("../env-of-setup"), "PANGLOSS_AGENT=")
	equal(t, "what the setup saw", s.saw("../env-of-setup"), "")
}

func TestTheDefaultRosterIsWhatIsInstalled(t *testing.T) {
	s := start(t)
	s.repos(".")
	s.try("run", "add a cache").exits(3).prints("no agent CLI is installed")
	s.env = s.env.With("ZAI_API_KEY", "made-up")
	for _, step := range [][2]string{{"claude", "[claude claude]"}, {"qwen", "[claude qwen]"}, {"gemini", "[claude gemini qwen]"}} {
		s.standIn(step[0], "true")
		catalog := decode[runcmd.Catalog](s.run("agents", "--json"))
		equal(t, "the roster", fmt.Sprint(catalog.Rosters[catalog.DefaultRoster]), step[1])
	}
}
