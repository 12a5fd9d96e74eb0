package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"ggboss/agents/flow/gitgang"
	"ggboss/agents/sessions"
	"ggboss/app/command/runcmd"
)

const (
	savedPanel  = "2020-04-01T10-00-00-abc123"
	savedFusion = "20200301-090000-k3x9"
	savedChat   = "1580000000000-0a1b2c3d"
	savedAtHome = "2020-01-01T10-00-00-def456"
)

// savedSessions makes the folder a repository, with a session as each replaced tool leaves one.
func (s *session) savedSessions() {
	s.repos(".")
	s.write(".gitgang/sessions/"+savedPanel+"/metadata.json", `{"id":"`+savedPanel+`","startedAt":"2020-04-01T10:00:00.000Z","reviewer":"codex"}`)
	s.write(".gitgang/sessions/"+savedPanel+"/session.jsonl", `{"ts":"2020-04-01T10:00:01.000Z","turn":1,"type":"user","text":"fix the\nlogin","forcedMode":"code"}
{"turn":1,"type":"agent_end","agent":"codex","status":"ok"}
{"turn":1,"type":"agent_end","agent":"gemini","status":"timeout"}
not json
{"turn":1,"type":"orchestrator","payload":{"agreement":["a","b"],"disagreement":[{"topic":"c"}],"bestAnswer":"`+strings.Repeat("İ", 60)+` The Token expired."}}
{"turn":1,"type":"merge","branch":"agents/codex/1","outcome":"merged"}
{"turn":0,"type":"clear"}
{"ts":"2020-04-01T10:01:01.000Z","turn":1,"type":"user","text":"thanks","forcedMode":null}
`)
	s.write("../home/.gitgang/sessions/"+savedAtHome+"/metadata.json", `{"startedAt":"2020-01-01T10:00:00.000Z"}`)
	s.write(s.home.Path("sessions", savedChat+".jsonl"), `{"role":"user","content":"rotate the token"}`+"\n"+`{"role":"assistant","content":"Rotated."}`+"\n")
	for name, text := range map[string]string{
		"answers.json": `{"request":"add a cache"}`, "plan.md": "Use an LRU.", "round-1/summary.md": "Two lanes ran.",
		"final-selection.json": `{"rounds":1,"selection":{"winnerAgentId":"opus","winnerBranch":"pangloss/opus"}}`,
	} {
		s.write(".pangloss/runs/"+savedFusion+"/"+name, text)
	}
}

func (s *session) listedSessions() string {
	s.Helper()
	var rows []string
	for _, info := range decode[runcmd.SessionList](s.run("sessions", "--json")) {
		rows = append(rows, fmt.Sprintf("%s %d %s", info.Kind, info.Turns, info.Topic))
	}
	return strings.Join(rows, "|")
}

func TestSessionsOfEveryKindAreReadFromASubfolder(t *testing.T) {
	s := start(t)
	equal(t, "an empty list", s.run("sessions", "list", "--json").stdout, "[]\n")
	s.savedSessions()
	s.write("deep/er/.keep", "")
	s.dir = s.path("deep/er")
	equal(t, "the list", s.listedSessions(), "panel 2 fix the login|fusion 1 add a cache|boss 1 rotate the token|panel 0 ")

	s.run("sessions", "show", savedFusion).prints("add a cache", "Use an LRU.", "Two lanes ran.", "opus won, on pangloss/opus")
	s.run("sessions", "export", savedChat, "-o", "chat.md")
	s.holds("the export", s.read("chat.md"), "rotate the token", "Rotated.")
	s.try("sessions", "show", "../sessions/"+savedPanel).exits(3)

	stats := decode[sessions.Stats](s.run("sessions", "stats", savedPanel, "--json"))
	equal(t, "the counts", fmt.Sprint(stats.DurationMS, stats.AgentRuns, stats.Merges.Merged, stats.TotalAgreements, stats.TotalDisagreements, stats.ForcedCode, stats.Clears),
		"60000 map[codex:{1 0 0} gemini:{0 0 1}] 1 2 1 1 1")

	matches := decode[runcmd.SessionMatches](s.run("sessions", "search", "the", "TOKEN", "--json"))
	equal(t, "the number of matches", len(matches), 2)
	equal(t, "the hit", matches[0].Hits[0], sessions.Hit{Turn: 1, Source: "answer", Snippet: "…" + strings.Repeat("İ", 49) + " The Token expired."})
	equal(t, "the limited number", len(decode[runcmd.SessionMatches](s.run("sessions", "search", "token", "-n", "1", "--json"))), 1)

	s.write("../../.pangloss/runs/"+savedFusion+"/final-selection.json", "{")
	s.run("sessions").prints("add a cache")
	s.try("sessions", "show", savedFusion).exits(1).prints("Two lanes ran.", "final-selection.json")
	equal(t, "whether a team was started", s.exists(s.home.Path("teams")), false)
}

func TestDeletingASessionLosesNoWork(t *testing.T) {
	s := start(t)
	s.savedSessions()
	turn := ".gitgang/sessions/" + savedPanel + "/worktrees/turn 1/"
	inWorktree := func(script string) { s.shell("cd '" + turn + "gemini' && " + script) }
	s.shell(fmt.Sprintf("git worktree add -q -b codex '%scodex' && git worktree add -q --detach '%[1]sgemini' && git config status.showUntrackedFiles no", turn))
	s.try("sessions", "delete", savedPanel).exits(3).prints("--yes")

	inWorktree("echo work > new.txt")
	s.try("sessions", "delete", savedPanel, "--yes").exits(3).prints("gemini has uncommitted changes")
	inWorktree("git add . && git commit -qm Work")
	s.try("sessions", "delete", savedPanel, "--yes").exits(3).prints("on no branch")
	equal(t, "whether the clean worktree stayed", s.exists(turn+"codex/README.md"), true)

	inWorktree("git switch -qc gemini")
	s.run("sessions", "delete", savedPanel, "-y")
	equal(t, "whether the session is left", s.exists(".gitgang/sessions/"+savedPanel), false)
	equal(t, "what git has", s.shell("git worktree list | wc -l | tr -d ' '; git show gemini:new.txt codex:README.md"), "1\nwork\n# .\n")
}

func TestPruneSparesTheYoungAndTheRunning(t *testing.T) {
	s := start(t)
	s.savedSessions()
	pair, err := gitgang.Create(gitgang.Folder(s.dir, s.env), gitgang.Metadata{Kind: gitgang.PairKind})
	s.must(err)
	s.try("sessions", "delete", pair.ID, "-y").exits(3).prints("it is running")
	pair.Close()
	before := s.listedSessions()
	s.run("sessions", "prune", "--older-than", "30d").prints("Would delete the panel session", "--yes")
	equal(t, "the list after a dry run", s.listedSessions(), before)

	run := flock.New(s.path(".pangloss/runs/" + savedFusion + "/lock"))
	s.must(run.Lock())
	s.try("sessions", "prune", "--older-than", "30d", "-y").exits(1).prints("Kept the fusion session", "1 of 2")
	equal(t, "the list", s.listedSessions(), "pair 0 |fusion 1 add a cache|boss 1 rotate the token|panel 0 ")
	s.must(run.Close())
	s.run("sessions", "prune", "--older-than", "0s", "--kind", "fusion", "-y")
	equal(t, "the list", s.listedSessions(), "pair 0 |boss 1 rotate the token|panel 0 ")
}

func TestPruneKeepsToOneToolAndOneRepository(t *testing.T) {
	const panel, fusion, chat, atHome = "panel 2 fix the login|", "fusion 1 add a cache|", "boss 1 rotate the token|", "panel 0 |"
	for _, c := range []struct{ program, kind, dir, left string }{
		{"gg", "", ".", fusion + chat + atHome},
		{"gg", "", "../tmp", panel + fusion + chat},
		{"gg", "fusion", ".", panel + chat + atHome},
		{"pangloss", "", ".", panel + chat + atHome},
		{"ggboss", "", ".", chat + atHome},
		{"ggboss", "panel", ".", fusion + chat + atHome},
		{"ggboss", "boss", ".", panel + fusion + atHome},
	} {
		t.Run(c.program+" "+c.kind, func(t *testing.T) {
			s := start(t)
			s.savedSessions()
			s.run("alias", "../bin")
			args := []string{"sessions", "prune", "--older-than", "30d", "-y"}
			if c.kind != "" {
				args = append(args, "--kind", c.kind)
			}
			pruner := *s
			pruner.dir = s.path(c.dir)
			if c.program != "ggboss" {
				pruner.program = s.path("../bin/" + c.program)
			}
			pruner.run(args...)
			equal(t, "what is left", s.listedSessions()+"|", c.left)
		})
	}
}

func TestAnOpenBossSessionIsNotDeleted(t *testing.T) {
	s := start(t)
	s.boss()
	s.run("send", "boss", "plan the week", "--wait")
	s.untilPrints([]string{"sessions"}, "plan the week")
	id := decode[runcmd.SessionList](s.run("sessions", "--json"))[0].ID
	s.try("sessions", "delete", id, "-y").exits(3).prints("it is running")
	s.run("down", "main")
	s.run("sessions", "delete", id, "-y")
	equal(t, "the list", s.listedSessions(), "")
}

func TestInitAndSessionsLeaveGitStatusClean(t *testing.T) {
	s := start(t)
	s.repos(".")
	run, err := gitgang.Create(gitgang.Folder(s.dir, s.env), gitgang.Metadata{})
	s.must(err)
	run.Close()
	equal(t, "git status with a session", s.shell("git status --porcelain"), "")

	s.shell("mkdir sub")
	s.dir = s.path("sub")
	s.run("init")
	equal(t, "git status with settings", s.shell("git status --porcelain"), "")
	s.write("../.gitgang/config.json", "{}")
	s.try("init").exits(3).prints("--force")
	equal(t, "the user's file", s.read("../.gitgang/config.json"), "{}")
	s.run("init", "-f")
	equal(t, "the new file", s.read("../.gitgang/config.json"), gitgang.Scaffold)
}
