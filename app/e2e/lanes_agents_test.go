//go:build agents

package e2e

import (
	"fmt"
	"testing"

	"ggboss/agents"
	"ggboss/agents/lane"
)

// The lane is outside the folders that the CLIs trust, and Codex works in its sandbox.
func TestRealCLIsWorkInALaneAndResolveAConflict(t *testing.T) {
	withEveryCLI(t, func(t *testing.T, l lab, cli string) {
		l.write(l.home.Path("config.toml"), "[verify]\napi = 'grep -q ours README.md'\n")
		if cli == "qwen" { // nothing trusts a folder for one launch
			l.write("../home/.qwen/trustedFolders.json", `{"`+l.home.Path()+`":"TRUST_FOLDER"}`)
		}
		model := realModel(cli, "lane")
		l.model("mock-lane", "Resolve the conflicts", "<<sh:echo ours and theirs | tee README.md>>"+done, "Task:", "<<sh:git status && echo ours $GGBOSS_PORT | tee README.md>>"+done)
		l.dir = l.path("api")
		l.addTask("api", "work", "", "--lane", "--model", model)
		flags := map[bool][]string{true: {"--yolo"}}[cli != "codex"]
		l.run(append([]string{"tasks", "run", "--worker-model", "scripted"}, flags...)...)
		port := l.laneIs("work", lane.Review).Port
		l.run("diff", "work").prints(fmt.Sprint("+ours ", port))
		l.holds("its brief", l.asked("Task: work").Body, "You work in a lane")

		l.shell("echo ours, not theirs > README.md; git commit -qam Theirs")
		l.try("land", "work", "--wait").exits(1).prints("conflicts with main")
		l.asked("Resolve the conflicts in README.md")
		l.wait("work", agents.Idle)
		l.laneIs("work", lane.Review)
		l.run("land", "work", "--wait")
		equal(t, "the file", l.read("README.md"), "ours and theirs\n")
		l.leavesNoLane()
	})
}

func TestRealGeminiInALaneOfAnUntrustedRepositoryStillAsks(t *testing.T) {
	l := startLab(t)
	l.try("hitch", "w", "-c", "gemini", "-d", "untrusted", "--worktree").exits(4).prints("trust")
}
