//go:build agents

package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"testing"

	"ggboss/agents/flow/oneshot"
	"ggboss/agents/flow/pair"
	"ggboss/app/e2e/mock"
	"ggboss/config"
	"ggboss/vt/proc"
)

func realModel(cli, role string) string {
	if cli == "opencode" || cli == "pi" { // they name a provider too
		return cli + ":mock/mock-" + role
	}
	return cli + ":mock-" + role
}

func TestRealPairStopsTheCodersToolAndChangesItsCourse(t *testing.T) {
	eachCLI(t, func(t *testing.T, l lab, cli string) {
		l.dir = l.path("api")
		l.write("../loop.sh", "echo $$ > ../pid; while :; do sleep 0.05; done")
		l.model("mock-c", "have agreed", "<<sh:touch right.txt>>", answering, "<<sh:touch forked>><<slow:2>>"+says("You are right."), "", "<<sh:sh ../loop.sh>><<slow:120>>") // Codex leaves a long tool running, and goes on
		l.model("mock-r", "$"+watching, "<<slow:1>>"+says("\n"+objects), rejoining, "<<sh:touch reviewed>>"+says("VERDICT: AGREED\nDIRECTION: use right.txt"), watching, says("VERDICT: CONTINUE"), closing, says("VERDICT: COMPLETE"))
		reviewer := clis[(slices.Index(clis, cli)+1)%len(clis)]
		result := l.background("pair", "swordfish", "--json", "--yolo", "--coder", realModel(cli, "c"), "--reviewer", realModel(reviewer, "r"), "--review-interval", "1s")
		tool := l.toolPID()
		l.holds("the fork", l.asked(answering).Body, "swordfish", "[gang:ggboss:pair#")
		equal(t, "the coder's tool is stopped", proc.Stopped(tool), true)
		ended := result().exits(0)
		t.Log(regexp.MustCompile(`stopped in \d+ ms`).FindString(ended.stderr))
		summary := decode[pair.Summary](ended)
		equal(t, "the summary", fmt.Sprint(summary.FinalVerdict, summary.InterventionCount, summary.WhatChanged, proc.Alive(tool)), "COMPLETE1 [right.txt] false")
	})
}

var realAgents = "--agents=" + realModel("gemini", "g") + "," + realModel("claude", "c") + "," + realModel("codex", "x")

func TestRealPanelDisagreesMergesAndOutsideGitOnlyReads(t *testing.T) {
	t.Parallel()
	l := startLab(t)
	for _, name := range []string{"g", "c", "x"} {
		l.model("mock-"+name, "", "<<sh:touch "+name+".txt>>"+says("said by "+name))
	}
	l.model("mock-o", "", "<<sh:touch o.txt>>"+says(`{"intent":"code","best_answer":"Two files.","merge_plan":{"pick":"hybrid","branches":["gemini","codex"]},
		"disagreement":[{"topic":"the name","positions":{"claude":"c"},"verdict":"not c","evidence":["README.md:1"]}]}`))
	l.write("plain/README.md", "one\n")
	l.run("panel", "-d", "plain", "write a file", realAgents, "--orchestrator", realModel("gemini", "o")).prints("can only read", "Two files.")
	l.asked("said by g", "said by c", "said by x")
	equal(t, "the plain folder", l.shell("ls plain"), "README.md\n")

	l.pipe("write a file\ny\n", "panel", "-d", "untrusted", "--yolo", realAgents, "--orchestrator", realModel("claude", "o")).exits(0).prints("the name", "not c", "merged")
	equal(t, "the checkout", l.shell("cd untrusted; git status --short; ls"), "README.md\ng.txt\nx.txt\n")
}

func TestRealOneShotWithAConflictAndAFailingAgent(t *testing.T) {
	t.Parallel()
	l := startLab(t)
	l.dir = l.path("api")
	l.remote()
	l.model("mock-g", "", "<<fail:400 bad request>>")
	l.model("mock-c", "", "<<sh:echo claude | tee README.md>>")
	l.model("mock-x", resolving, "<<sh:echo both | tee README.md>>", "", "<<sh:echo codex | tee README.md>>")
	l.model("mock-r", "", says(`{"status":"approve","mergePlan":{"order":["claude","codex"]}}`))
	report := decode[oneshot.Report](l.run("oneshot", "do it", "--json", "--yolo", "--pr", "--check", "grep both README.md", realAgents, "--reviewer", realModel("codex", "r")))
	l.holds("the failed agent", report.Agents[0].Reason, "mock failure")
	equal(t, "what was pushed", l.shell("git -C ../origin.git show "+report.MergeBranch+":README.md; git status --short"), "both\n")
}

func TestRealFusionOverTwoRoundsWithAKill(t *testing.T) {
	t.Parallel()
	l := startLab(t)
	l.dir = l.path("api")
	l.fusionRepo()
	l.write(".git/info/exclude", ".env\n")
	l.write(".env", "OPENROUTER_API_KEY=from-the-file\n")
	l.env = l.env.With("OPENROUTER_BASE_URL", l.env.Get("MOCK_URL")+"/v1").With(config.YoloVar, "1")
	l.fusionModels([3]string{"mock-a", "mock-b", "mock-c"}, l.gate())
	result := l.fuseAndResume("gemini:mock-a,claude:mock-b,openrouter:mock-c", [3]string{"gemini-mock-a", "claude-mock-b", "or-mock-c"})
	for lane, cost := range result.Costs {
		equal(t, "tokens are counted for "+lane, cost.Input > 0, true)
	}
	equal(t, "OpenRouter's key was used", slices.ContainsFunc(l.models.Requests(), func(r mock.Request) bool { return r.Keys == "Bearer from-the-file" }), true)
	equal(t, "files with the key, but for the copy of .env", l.shell("grep -rl --exclude=.env from-the-file .pangloss "+l.home.Path()+" || true"), "")
}
