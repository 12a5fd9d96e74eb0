package e2e

import (
	"fmt"
	"strings"
	"testing"

	"ggboss/agents"
	"ggboss/app/command/agentcmd"
	"ggboss/config"
)

// exitsFor has an agent run some command lines, and returns their exit codes.
func (s *session) exitsFor(agent string, lines ...string) string {
	s.Helper()
	script, exits := s.root+"/tmp/lines.sh", s.root+"/tmp/exits"
	s.write(script, strings.Join(lines, " </dev/null; echo $? >> "+exits+"\n")+" </dev/null; echo $? >> "+exits)
	s.write(exits, "")
	s.run("send", agent, "--wait", "<<sh:sh "+script+">>")
	return strings.Join(strings.Fields(s.read(exits)), " ")
}

// refusedTo has an agent run each of some command lines, which must all be refused.
func (s *session) refusedTo(agent string, lines ...string) {
	s.Helper()
	exits := strings.Fields(s.exitsFor(agent, lines...))
	equal(s, "the lines that were run", len(exits), len(lines))
	for i, exit := range exits {
		if exit != "3" {
			s.Errorf("%s runs %s, and gets exit %s", agent, lines[i], exit)
		}
	}
}

func (s *session) whoSkips() string {
	var names []string
	for _, agent := range decode[agentcmd.AgentList](s.run("roster", "--json")) {
		if agent.Yolo {
			names = append(names, string(agent.Name))
		}
	}
	return strings.Join(names, " ")
}

// recklessCollar writes a collar whose own arguments skip the prompts.
func (s *session) recklessCollar() {
	s.collar("reckless", "base = \"scripted\"\nextra = [\"--yolo\"]\n")
}

func TestAnAgentNeitherGainsGivesNorBorrowsAuthority(t *testing.T) {
	s := start(t)
	s.repos("elsewhere")
	s.enter("app")
	s.run("alias", "../bin")
	s.recklessCollar()
	s.hitch("w")
	s.hitch("peer")
	s.run("hitch", "free", "-c", "scripted", "--yolo")
	s.hitch("loose", "--yolo")
	s.run("hitch", "shell", "-c", "shell")
	s.run("hitch", "far", "-c", "scripted", "--yolo", "--team", "other")
	held := s.send(agents.Queued, "peer", "--at", "1h", "later")
	freesLaunch := strings.TrimSpace(s.shell("ggboss() { " + s.program + ` "$@"; }; ggboss send free --wait '<<sh:echo $GGBOSS_LAUNCH | tee ../launch>>' >/dev/null; cat ../launch`))

	s.refusedTo("w",
		"ggboss hitch x -c scripted --yolo", "ggboss up x -c scripted --yolo --detach", "ggboss hitch x -c scripted -- --yolo",
		"ggboss hitch x -c shell", "ggboss hitch x -- touch ran", "ggboss hitch x -c scripted -r lead",
		"ggboss hitch x -c scripted --yolo --team other", "env -i HOME=$HOME "+s.program+" hitch x -c scripted --yolo",
		"GGBOSS_LAUNCH="+freesLaunch+" ggboss hitch x -c scripted --yolo",
		"ggboss keys shell --text 'touch ran' Enter", "ggboss keys free --text go",
		"ggboss send free go", "ggboss send loose go", "ggboss send far go --team other", "ggboss interrupt free -m go", "ggboss compact free --resume go",
		"ggboss drop peer", "ggboss drop shell", "ggboss drop far --team other", "ggboss suspend peer", "ggboss resume peer",
		"ggboss cancel "+string(held.ID), "ggboss down main", "ggboss down other",
		"ggboss oneshot task --solo scripted --yolo", "ggboss oneshot task --solo scripted --check 'touch ran'",
		"ggboss oneshot task --solo scripted -d ../elsewhere",
		"ggboss --yolo --detach --boss-model scripted", "ggboss continue --yolo --detach", "ggboss link .", "ggboss model-workers scripted",
		"ggboss tasks add app title", "ggboss tasks edit 1 --status done", "ggboss consent forget", "ggboss clean",
		"env -u GGBOSS_COLLAR -u GGBOSS_LAUNCH ggboss run apply", "ggboss sessions prune --older-than 1s --yes", "ggboss restart",
		"ggboss hitch x -c scripted --resume other", "ggboss hitch x -c reckless", "ggboss oneshot task --solo reckless",
		"../bin/gang hitch x -c scripted --yolo --team main", "../bin/gang drop peer --team main",
		"../bin/gg 'do a thing' --solo scripted --yolo", "../bin/pangloss --roster scripted:a,scripted:b --request greet --yolo",
	)
	s.exitsFor("w", "{ until test -s ../link; do sleep 0.05; done | ggboss bridge main | grep -a 'may not' > ../link; }")
	s.holds("the answer to a link", s.read("../link"), "an agent may not open a link")
	equal(t, "who skips prompts", s.whoSkips(), "free loose")

	equal(t, "what it may do", s.exitsFor("w", "GGBOSS_YOLO=1 ggboss hitch child -c scripted", "ggboss send peer hello", "ggboss roster"), "0 0 0")
	equal(t, "who skips prompts then", s.whoSkips(), "free loose")
	equal(t, "its child's own", s.exitsFor("child", "ggboss hitch grandchild -c scripted", "ggboss drop w"), "0 3")
	equal(t, "what it started", s.exitsFor("w", "ggboss drop grandchild", "ggboss suspend child", "ggboss resume child", "ggboss drop child"), "0 0 0 0")

	equal(t, "the peer's own", s.exitsFor("peer", "ggboss hitch orphan -c scripted"), "0")
	s.run("drop", "peer")
	s.refusedTo("w", "ggboss hitch peer -c scripted")
}

func TestAnAgentThatSkipsPromptsPassesThatOnButIsNotTheUser(t *testing.T) {
	s := start(t)
	s.enter("app")
	s.run("hitch", "free", "-c", "scripted", "--yolo")
	s.run("hitch", "shell", "-c", "shell")
	equal(t, "what it may do", s.exitsFor("free",
		"ggboss hitch twin -c scripted --yolo", "ggboss hitch careful -c scripted", "ggboss hitch own -c shell",
		"ggboss keys own --text 'ggboss consent forget; echo exit $?' Enter"), "0 0 0 0")
	s.shows("own", "exit 3")
	s.refusedTo("free", "ggboss keys shell Enter", "ggboss drop shell")
	equal(t, "a report to its starter", s.exitsFor("careful", "ggboss send free done", "ggboss send twin go"), "0 3")
	s.run("roster").prints("yolo")
	s.run("status", "twin").prints("yolo")
	s.attach(large, "careful").sees("yolo")
}

func TestANewProjectSkipsPromptsOnlyByTheUsersWord(t *testing.T) {
	s := start(t)
	s.repos("api", "web", "docs", "linked", "more")
	s.run("--detach", "--yolo", "-p", "api", "--boss-model", "scripted", "--worker-model", "scripted")
	s.run("--detach", "-p", "docs")
	s.run("link", "linked")
	s.untilPrints([]string{"roster"}, "linked")
	equal(t, "who skips prompts", s.whoSkips(), "api")
	s.try("--detach", "--no-yolo").exits(3).prints("skip their permission prompts: api;")
	s.run("--detach", "--yolo").prints("still ask for permission: docs, linked.")
	s.run("send", "boss", "--wait", "hello")
	s.run("down", "main", "--keep-log")

	s.run("continue", "--detach", "-p", "web")
	equal(t, "who skips prompts after continue", s.whoSkips(), "api")
	s.run("--detach", "--yolo", "-p", "more")
	equal(t, "who skips prompts by the flag", s.whoSkips(), "api more")
	s.run("down", "main", "--keep-log")

	s.run("continue", "--detach", "--no-yolo")
	equal(t, "who skips prompts after --no-yolo", s.whoSkips(), "")
}

func TestACollarThatSkipsPromptsIsShownAndIsNotTheBosssToChoose(t *testing.T) {
	s := start(t)
	s.repos("api")
	s.recklessCollar()
	s.run("--detach", "-p", "api", "--boss-model", "scripted", "--worker-model", "scripted")
	s.holds("the tool's result", s.use(`<<tool:start_panel {"project":"api","task":"do it","models":["reckless"]}>>`), "reckless asks for no permission")
	for _, step := range []struct{ model, skips string }{{"reckless:m", "api"}, {"scripted:m", ""}} {
		s.run("model-workers", step.model)
		s.until("who skips prompts on "+step.model, func() (any, bool) { return s.whoSkips(), s.whoSkips() == step.skips })
	}
}

func TestARoleThatOnlyReadsHasNobodyWriteForIt(t *testing.T) {
	s := start(t)
	s.enter("app")
	s.hitch("peer")
	exits := s.root + "/tmp/exits"
	s.collar("reader", `program = "reader"
[exec]
output = "text"
read_only = ["--read-only"]
`)
	s.standIn("reader", "cat >/dev/null; { ggboss hitch x -c reader 2>&1; ggboss send peer write 2>&1; } > "+exits+"; echo fine")
	s.try("panel", "why?", "--agents", "scripted:a,scripted:b", "--orchestrator", "reader")
	equal(t, "the refusals in "+s.read(exits), strings.Count(s.read(exits), "your role only reads"), 2)
}

func TestTheVariableStandsForTheFlagUnderEveryName(t *testing.T) {
	s := start(t)
	s.repos("api")
	s.run("alias", "bin")
	s.env = s.env.With(config.YoloVar, "1")
	s.run("--detach", "-p", "api", "--boss-model", "scripted", "--worker-model", "scripted")
	s.program = s.path("bin/gang")
	s.env = s.env.With(config.TeamVar, config.DefaultTeam)
	s.run("hitch", "free", "-c", "scripted")
	s.run("hitch", "careful", "-c", "scripted", "--no-yolo")
	s.run("hitch", "shell", "-c", "shell")
	equal(t, "a start by one that asks", s.exitsFor("careful", "ggboss hitch child -c scripted"), "0")
	equal(t, "who skips prompts", s.whoSkips(), "api free")
}

func TestACommandInTheWorkspaceActsInTheFocusedProject(t *testing.T) {
	s := start(t)
	s.repos("api", "web")
	s.run("--detach", "-p", "api", "-p", "web", "--boss-model", "scripted", "--worker-model", "scripted")
	s.dir = s.path("web")
	w := s.attach(desk, "api")
	for i, flags := range []string{"--worktree", "", "-d ."} {
		name := fmt.Sprint("x", i)
		w.presses("C-b", ":").types("hitch " + name + " -c scripted " + flags + "\r")
		s.untilPrints([]string{"roster"}, name)
		equal(t, "the project of hitch "+flags, s.read(s.status(name).Dir+"/README.md"), "# api\n")
	}
}
