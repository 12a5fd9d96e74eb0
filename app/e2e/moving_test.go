package e2e

import (
	"strings"
	"testing"

	"ggboss/agents/flow/panel"
	"ggboss/app/scripted"
)

func TestAnOldHabitThatFailsNamesTheWayOut(t *testing.T) {
	s := start(t)
	s.enter("app")
	s.try("add a login page").exits(2).prints("oneshot")
	s.try("roster", "--team", "review").exits(3).prints("ggboss up --team review")
	s.standIn("claude", "true")
	s.try("run", "--roster", "codex,gemini").exits(3).prints("--roster, such as claude,claude")
	s.run("alias", "../bin")
	s.program = s.path("../bin/gang")
	s.try("roster").exits(3).prints("start it with gang up")
}

func TestResumeSkipsAPanelInWhichNothingWasSaid(t *testing.T) {
	s := start(t)
	s.enter("app")
	s.panelModels("null")
	used := decode[panel.Result](s.run(append(scriptedPanel, "--json", "why?")...))
	s.run(scriptedPanel...)
	equal(t, "the resumed panel", decode[panel.Result](s.run(append(scriptedPanel, "--json", "--resume")...)).ID, used.ID)
}

func TestARoleAndAMessageReadTheSameFromAnyEditor(t *testing.T) {
	s := start(t)
	s.write(s.home.Path("roles", "tester.md"), "\ufeff# Tester\rTest it.\r\n")
	s.run("hitch", "w", "-c", "scripted", "-r", "tester")
	s.holds("the brief", s.read(s.home.Path("teams/main/agents/w/brief.md")), "\n# Tester\nTest it.\n")
	for i, saved := range []string{"\ufeffa\r\nb\r\n", "\xff\xfea\x00\r\x00\n\x00b\x00\r\x00\n\x00"} {
		s.pipe(saved, "send", "w", "--wait").exits(0)
		s.holds("the prompt", s.given("w", scripted.Prompted, i+1)[i], "] a\nb [/")
	}
	s.pipe(strings.Repeat("x", 1<<20+1), "send", "w").exits(3).prints("1 MiB")
	s.write(".env", "\"open\n"+strings.Repeat("B=1\n", 15_000))
	s.try("agents").exits(1).prints(".env line 1")
}
