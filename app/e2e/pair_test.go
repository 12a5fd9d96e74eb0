package e2e

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"ggboss/agents"
	"ggboss/agents/flow/pair"
	"ggboss/app/scripted"
	"ggboss/vt/proc"
)

// model scripts a model whose prompts ggboss writes. Each pair is a text of the prompt, and the script for it.
func (s *session) model(name string, sections ...string) {
	text := ""
	for ; len(sections) > 1; sections = sections[2:] {
		text += "@@ " + sections[0] + "\n" + sections[1] + "\n"
	}
	s.write(filepath.Join(s.root, "tmp", name+".script"), text)
}

// enter makes a repository, and works in it from here on.
func (s *session) enter(name string) {
	s.Helper()
	s.repos(name)
	s.dir = s.path(name)
}

func says(text string) string { return "<<say:" + text + ">>" }

// background runs a command, and returns what waits for it.
func (s *session) background(args ...string) func() outcome {
	ended := make(chan outcome, 1)
	go func() { ended <- s.try(args...) }()
	return func() outcome { return <-ended }
}

// Texts that tell the pair's prompts apart.
const watching, rejoining, closing, answering = "Review the work in progress", "Weigh the coder's answer", "Give the final review", "Answer your reviewer"

const (
	looping = "<<write:new.txt wrong>><<sh:echo $$ > ../pid; until test -e ../go; do sleep 0.02; done; echo whole > ../ended>>"
	objects = "**VERDICT:** PAUSE\nCONCERN: the wrong file\nSUGGESTION: use right.txt"
)

var scriptedPair = []string{"pair", "the task", "--coder", "scripted:c", "--reviewer", "scripted:r", "--review-interval", "100ms"}

func (s *session) toolPID() int {
	s.untilFile("../pid", "\n")
	pid, _ := strconv.Atoi(strings.TrimSpace(s.read("../pid")))
	return pid
}

func TestAPairsCoderStopsAndChangesCourse(t *testing.T) {
	s := start(t)
	s.enter("my app")
	s.write("mine.txt", "the user's own")
	s.model("c", "have agreed", "<<sh:mv new.txt right.txt>>", answering, "<<write:forked x>><<hang:../talk>>"+says("You are right."), "", looping)
	s.model("r", "$"+watching, "<<hang:../pid>>"+says(objects), rejoining, says("VERDICT: AGREED\nDIRECTION: rename it"), watching, says("VERDICT: CONTINUE"),
		closing, says("VERDICT: COMPLETE\nSUMMARY: It is renamed.\nFOLLOW-UPS:\n- add a test"))
	result := s.background(append(scriptedPair, "--json")...)
	tool := s.toolPID()
	s.holds("the fork", s.given("pair-voice", scripted.Launched, 1)[0], "--read-only", "--resumed")
	equal(t, "the coder's tool is stopped", proc.Stopped(tool), true)
	w := s.attach(desk, "pair").sees("╭─ reviewer", "the wrong file", "paused, discussing · round 1", "= suspended").types("keep it short\r").sees("you  keep it short")
	s.write("../talk", "")
	summary := decode[pair.Summary](result().exits(0).prints("stopped in"))
	equal(t, "the summary", fmt.Sprint(summary.FinalVerdict, summary.InterventionCount, summary.WhatChanged, summary.MajorDecisions, summary.Disagreements, summary.FollowUpItems),
		"COMPLETE1 [right.txt] [rename it] [{the wrong file rename it}] [add a test]")
	prompts := s.records("pair-reviewer", scripted.Prompted)
	s.holds("the final review", prompts[len(prompts)-1], "+++ b/right.txt", "Shell: mv new.txt", "keep it short")
	equal(t, "the user's file in a review", strings.Contains(strings.Join(prompts, ""), "mine.txt"), false)
	s.holds("the direction", s.given("pair-coder", scripted.Prompted, 2)[1], "The user: keep it short")
	equal(t, "the checkout", s.shell("git status --short"), "?? mine.txt\n?? right.txt\n")
	s.run("sessions", "show", summary.ID).prints("You are right.")
	w.sees("No agents yet")
}

func TestAPausedCoderIsNeverLeftStopped(t *testing.T) {
	for name, rejoinder := range map[string]string{
		"withdrawn": says("VERDICT: CONTINUE"), "dead": "<<fail:the reviewer is down>>", "overruled": "<<hang:never>>", "cancelled": "<<hang:never>>",
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			s.enter("app")
			s.model("c", answering, says("It is meant."), "", looping)
			s.model("r", "$"+watching, "<<hang:../pid>>"+says(objects), rejoining, rejoinder, closing, says("VERDICT: COMPLETE"), "", says("VERDICT: CONTINUE"))
			s.run(append(scriptedPair, "--detach")...)
			tool := s.toolPID()
			s.shows("pair", "It is meant.")
			switch name {
			case "cancelled":
				s.run("send", "pair", "/cancel")
				s.wait("pair", agents.Exited)
				s.shows("pair", "CANCELLED")
				s.wait("pair-coder", agents.Idle)
				return
			case "overruled":
				s.attach(desk, "pair").presses("C-b", "r")
			}
			s.shows("pair", "continues where it stood")
			equal(t, "the tool lives and runs", proc.Alive(tool) && !proc.Stopped(tool), true)
			s.write("../go", "")
			s.wait("pair", agents.Exited)
			equal(t, "the tool's end", s.read("../ended"), "whole\n")
			s.given("pair-coder", scripted.Prompted, 1)
		})
	}
}

func TestOnlyAVerdictIsApproval(t *testing.T) {
	for want, review := range map[pair.Verdict]string{
		pair.Unreadable: says("Looks good to me."), pair.TimedOut: "<<hang:never>>", pair.Failed: "<<fail:no login>>", pair.Pause: says(objects),
	} {
		t.Run(string(want), func(t *testing.T) {
			s := start(t)
			s.write("app/.keep", "")
			s.dir = s.path("app")
			s.shell("git init -q") // with no commit
			s.model("c", "", "<<write:a x>>"+says("Done."))
			s.model("r", "", review)
			timeout := map[bool]string{true: "3s", false: "5m"}[want == pair.TimedOut]
			summary := decode[pair.Summary](s.try(append(scriptedPair, "--json", "--timeout", timeout, "--max-interventions", "1", "--review-interval", "1h")...).exits(1))
			equal(t, "the verdict", summary.FinalVerdict, want)
			equal(t, "teams", s.run("teams").stdout, "")
		})
	}
}

func TestAPairInAWorktreeStartedByTheBoss(t *testing.T) {
	s := start(t)
	s.boss()
	s.model("c", "", "<<write:made x>>")
	s.model("r", "", says("VERDICT: COMPLETE"))
	s.holds("the tool's result", s.use(`<<tool:start_pair {"project":"api","task":"do it","models":["scripted:c","scripted:r"]}>>`), "Started pair")
	s.told(`[event:run_finished] run="pair"`, "COMPLETE", "made")

	w := s.attach(desk, "boss").types("/pair --no-yolo --worktree --coder scripted:c --reviewer scripted:r\r").sees("say which project")
	w.presses("Tab", "Tab", "Up", "Enter").sees("What is the task?", "1 NEEDS YOU").types("do it\r").sees("COMPLETE", "agents/pair/")
	equal(t, "web", s.shell("cd web; git status --short; git show --format= --name-only $(git branch --list 'agents/*' --format='%(refname)')"), "made\n")
	w.presses("C-b", "x", "y").loses("pair-2")
}

func TestAPairsPaneShowsWhatTheCoderDoes(t *testing.T) {
	s := start(t)
	s.enter("app")
	s.model("c", "", "<<sh:touch made>><<hang:../go>>"+says("★ Insight ─────\\nSmall steps.\\n─────────"))
	s.model("r", watching, says("VERDICT: CONTINUE\nThe name is good."), "", "<<hang:../end>>"+says("VERDICT: COMPLETE"))
	result := s.background(scriptedPair...)
	s.untilPrints([]string{"capture", "pair"}, "Bash", "touch made", "The name is good.")
	s.write("../go", "")
	s.shows("pair", "╭─ ★ Insight", "Small steps.")
	s.write("../end", "")
	result().exits(0)
}
