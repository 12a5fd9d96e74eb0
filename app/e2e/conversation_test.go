package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ggboss/agents"
	"ggboss/app/command/agentcmd"
	"ggboss/app/scripted"
)

func (s *session) sessions() []string {
	files, _ := filepath.Glob(s.home.Path("sessions", "*.jsonl"))
	return files
}

func TestContinueBringsBackTheChatTheLayoutAndEachConversation(t *testing.T) {
	s := start(t)
	s.try("continue", "--detach").exits(3).prints("no session")
	s.boss()
	s.hitch("gone")
	s.hitch("extra")
	s.script("deploy", "echo once >> deployed; cat")
	s.run("drop", "gone")
	s.run("send", "boss", "--wait", "swordfish"+dispatch("api", done)+"<<say:on its way>>")
	s.told("worker_turn_complete")
	s.addTask("api", "cut off", "<<hang:never>>")
	s.run("tasks", "run")
	s.given("api", scripted.Prompted, 2)
	s.attach(desk, "boss").types("my draft").presses("C-b", "Space", "C-b", "d").ends(0)
	s.send(agents.Queued, "api", "held over")
	s.run("down", "main", "--keep-log").prints("Held messages: 1")
	s.run("continue", "--detach")
	s.holds("the held message", s.given("api", scripted.Prompted, 3)[2], "held over")
	s.wait("api", agents.Idle)
	s.run("down", "main")
	s.run(append(scriptedTeam, "--detach")...) // says nothing, so it is no session
	s.run("down", "main")
	s.try("--resume", "nope", "--detach").exits(3).prints(`no session "nope"`)

	w := s.open(desk, "continue").sees("boss on its way", "api  DONE", "> my draft", " 4 extra", "2 idle", "! needs you").loses("2 web  . idle")
	w.presses("C-b", "d").ends(0)
	launches := s.given("api", scripted.Launched, 4)
	_, id, _ := strings.Cut(launches[0], "--session ")
	s.holds("api's launch", launches[3], "--session "+strings.Fields(id)[0]+" --resumed")
	s.holds("the boss's brief", s.given("boss", scripted.Briefed, 4)[3], "operator said: swordfish", "blocked · cut off (It was in progress")
	s.given("api", scripted.Prompted, 3)
	equal(t, "the plain program's runs, and the sessions", fmt.Sprint(s.read("deployed"), len(s.sessions())), "once\n1")
	s.try("--team", "other", "--detach", "--resume", strings.TrimSuffix(filepath.Base(s.sessions()[0]), ".jsonl")).exits(3).prints("open in another team")
}

func TestASessionOfGGBossOpens(t *testing.T) {
	s := start(t)
	s.repos("api", "web")
	s.write(s.home.Path("sessions", "1778403600000-9c1f04ab.jsonl"), `{"role":"user","content":"[scope:api] Which port?"}
not JSON
{"role":"assistant","content":[{"type":"tool_call","id":"1","name":"prompt_worker","args":{"project":"api","message":"Find the port."}}]}
{"role":"tool","content":[{"type":"tool_result","toolCallId":"1","content":"Sent."}]}
{"role":"user","content":"[event:worker_turn_complete] project=\"api\" turn=1\nfinal_text:\nPort 8080.\nStatus: INFO\nother_workers: web(idle)"}
{"role":"assistant","content":[{"type":"text","text":"It is 8080."}]}`)
	for range 2 {
		s.run(append(scriptedTeam, "--detach", "--resume", "1778403600000-9c1f04ab")...)
		s.run("send", "boss", "--wait", "more")
		s.shows("boss", "[api] Which port?", "→ api  Find the port.", "api  INFO", "boss It is 8080.")
		equal(t, "answers", strings.Count(s.run("capture", "boss").stdout, "It is 8080"), 1)
		s.run("down", "main")
	}
	s.holds("the brief", s.records("boss", scripted.Briefed)[1], "The user said: Which port?", "operator said: more")
}

func TestACompactedBossKnowsItsTeamAndGetsEachEventOnce(t *testing.T) {
	s := start(t)
	s.boss()
	s.addTask("web", "still to do", "")
	s.send(agents.Delivered, "web", "<<hang:never>>")
	s.run("send", "boss", "--wait", "<<usage:79000>>"+strings.Repeat("ancient ", 3))
	for range 4 {
		s.run("send", "boss", "--wait", "recent")
	}
	s.given("boss", scripted.Launched, 1)
	s.send(agents.Delivered, "boss", "<<usage:80000>><<hang:"+s.path("go")+">>")
	s.run("send", "api", "--wait", done)
	s.untilPrints([]string{"queue", "boss"}, "worker_turn_complete")
	s.write("go", "")
	prompts := s.given("boss", scripted.Prompted, 8)
	s.holds("the last prompts", prompts[6]+"|"+prompts[7], "[event:compact]", "|[event:worker_turn_complete]", "web(working)")
	brief := s.given("boss", scripted.Briefed, 2)[1]
	s.holds("the new brief", brief, "web: working", "pending · still to do", "said: recent")
	equal(t, "old words in the brief or the new file", strings.Contains(brief+s.read(s.sessions()[1]), "ancient"), false)
	s.wait("boss", agents.Idle)
	s.attach(desk, "boss").sees("compacted").types("/compact\r")
	s.given("boss", scripted.Briefed, 3)
	equal(t, "the sessions", len(s.sessions()), 3)
}

func TestModelsSwitchAtIdleAndPersist(t *testing.T) {
	s := start(t)
	s.write(s.home.Path("collars", "other.toml"), "base = 'scripted'\nprogram = 'ggboss'\n[models]\nknown = ['swift']\n")
	s.boss()
	s.run("send", "web", "--wait", "the job<<say:the result>>")
	s.send(agents.Delivered, "api", "<<hang:../go>>")
	s.try("model-workers", "codex:x").exits(3).prints("not installed")
	s.run("model-workers", "big")
	s.holds("web's launch", s.given("web", scripted.Launched, 2)[1], "--resumed", "--model big")
	equal(t, "the busy worker's model", s.status("api").Model, "")
	s.write("go", "")
	s.holds("api's launch", s.given("api", scripted.Launched, 2)[1], "--model big")

	w := s.attach(desk, "boss").types("/model-workers\r").sees("now scripted:big", "other:swift").types("swift\r").sees("Switching to other:swift")
	s.holds("the handover", s.given("web", scripted.Briefed, 3)[2], "Asked: the job", "Answered: the result")
	s.run("send", "boss", "--wait", "swordfish")
	w.types("/model-boss other:deep\r").sees("deep · thinking off")
	s.holds("the boss's new brief", s.given("boss", scripted.Briefed, 2)[1], "swordfish")
	s.run("down", "main")
	s.run("--detach", "-p", "api").prints("other:deep", "other:swift")
}

func TestWorkersFollowTheLinks(t *testing.T) {
	s := start(t)
	s.boss()
	s.repos("docs")
	link := func(name string) {
		s.write(s.home.Path("links.json"), fmt.Sprintf(`{"projects":[{"name":%q,"cwd":%q}]}`, name, s.path(name)))
	}
	link("docs")
	s.untilPrints([]string{"status", "docs"}, "idle")
	s.send(agents.Delivered, "docs", "<<hang:../go>>"+done)
	s.repos("more")
	link("more")
	s.untilPrints([]string{"roster"}, "more", "docs  working")
	s.write("go", "")
	s.shows("boss", "docs  DONE", "docs is no longer linked")
	s.write(s.home.Path("links.json"), "[")
	s.shows("boss", "the workers stay")
}

func TestAFirstRunOutsideARepositoryOpensThePickerAndSoDoesLink(t *testing.T) {
	s := start(t)
	s.repos("api", "web")
	for _, name := range []string{"api", "web"} {
		s.write("../home/.claude/projects/"+name+"/a.jsonl", fmt.Sprintf(`{"type":"user","cwd":%q}`+"\n", s.path(name)))
	}
	w := s.open(desk, "--boss-model", "scripted", "--worker-model", "scripted").sees(s.path("web")).types("work/api\r").sees("1 idle")
	w.types("/link\r").sees("[x]", "[ ]").types("work/web\r").sees("2 idle")
}

func TestTheRadioAndTheChimes(t *testing.T) {
	s := start(t)
	s.write(s.home.Path("config.toml"), "[stations]\nMine = 'http://127.0.0.1:1/dead'\n")
	s.env = s.env.With("PATH", s.path("bin")+":"+tools)
	s.boss()
	w := s.attach(desk, "boss").types("/radio\r").sees("Groove Salad", "Off").types("Mine\r").sees("mpv")
	s.write("bin/mpv", "#!/bin/sh\ncase \"$*\" in *dead*) echo 'Failed to open' >&2; exit 2;; esac\necho chime >> "+s.path("heard"))
	w.types("/radio\r").sees("Off").types("Mine\r").sees("♪ Mine (failed)")
	s.run("send", "api", "--wait", done)
	s.receives("heard", "chime\nchime\n")
}

func TestANewTeamOffersTheEarlierOneAndGivesWayToIt(t *testing.T) {
	s := start(t)
	s.boss()
	s.run("send", "boss", "--wait", "<<say:said yesterday>>")
	s.send(agents.Delivered, "api", "<<hang:never>>")
	s.send(agents.Queued, "api", "held over")
	s.reboot("api")

	s.run(append(scriptedTeam, "--detach")...).prints("boss, api, web", "ggboss continue")
	s.reboot("api")
	w := s.open(desk, scriptedTeam...).sees("/continue")
	w.types("/continue").presses("Enter").sees("boss said yesterday")
	s.holds("the held message", s.given("api", scripted.Prompted, 2)[1], "held over")
	w.types("/continue").presses("Enter").sees("this team is in use")
	pid := s.info().PID
	s.run("continue", "--detach")
	equal(t, "the server of a team that is in use", s.info().PID, pid)
}

func TestContinueNeverPrefersABlankTeam(t *testing.T) {
	for name, blank := range map[string][]string{"with a boss": scriptedTeam, "with a lead": {"up", "-c", "scripted"}} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			s.repos("api", "web")
			blank := append(slices.Clone(blank), "--detach")
			s.hitch("old")
			s.run("send", "old", "--wait", "<<say:noted>>")
			s.reboot("old")
			s.run(blank...).prints("(old; last active")
			s.run("down", "main", "--keep-log")
			s.run(blank...)
			roster := decode[agentcmd.AgentList](s.run("continue", "--json"))
			equal(t, "the team", fmt.Sprintf("%d %s", len(roster), roster[0].Name), "1 old")
			s.holds("its launch", s.given("old", scripted.Launched, 2)[1], "--resumed")

			s.run("down", "main")
			s.run(append(scriptedTeam, "--detach")...)
			s.run("send", "boss", "--wait", "<<say:in the session>>")
			s.run("down", "main")
			equal(t, "the offer after down", s.run(blank...).stderr, "")
			s.run("down", "main", "--keep-log")
			s.open(desk, "continue").sees("boss in the session")
		})
	}
}
