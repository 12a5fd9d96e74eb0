package e2e

import (
	"os"
	"testing"

	"ggboss/app/command/runcmd"
)

func TestRunConfigWritesTheDefaults(t *testing.T) {
	s := start(t)
	s.write("go.mod", "module shop\n")
	s.repos(".")
	before := s.run("agents").prints("default is installed", "oss:gpt-oss:120b").stdout
	s.run("run-config")
	s.holds("the file", s.read("pangloss.config.json"), `"test": "go test ./..."`)
	equal(t, "agents with the file", s.run("agents").stdout, before)
	equal(t, "git status", s.shell("git status --porcelain"), "")

	s.write("pangloss.config.json", `{"rosters": {"ours": ["claude", "codex"]}}`)
	s.try("run-config").exits(3).prints("--force")
	equal(t, "the roster's size", len(decode[runcmd.Catalog](s.run("agents", "--json")).Rosters["ours"]), 2)
	s.run("run-config", "--force")
	equal(t, "agents after --force", s.run("agents").stdout, before)

	s.write("other.json", "{\n\"max_rounds\": 0}")
	s.try("agents", "-c", "other.json").exits(1).prints("other.json line 2: max_rounds")
}

func TestSetupWritesAPrivateEnvOnce(t *testing.T) {
	s := start(t)
	s.repos(".")
	s.run("setup")
	s.holds(".env", s.read(".env"), "OPENROUTER_API_KEY=")
	info, err := os.Stat(s.path(".env"))
	s.must(err)
	equal(t, "the mode", info.Mode(), 0o600)
	equal(t, "git status", s.shell("git status --porcelain"), "")

	s.write(".env.example", "OURS=\n")
	s.run("setup").prints("left as it is")
	s.holds(".env", s.read(".env"), "OPENROUTER_API_KEY=")
	s.run("setup", "-o", "second.env")
	equal(t, "the copy", s.read("second.env"), "OURS=\n")
}
