package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"ggboss/agents"
	"ggboss/app/command/agentcmd"
	"ggboss/app/command/teamcmd"
	"ggboss/app/scripted"
	"ggboss/config"
	"ggboss/vt/proc"
)

func (s *session) events(args ...string) []agents.Event {
	s.Helper()
	return decode[[]agents.Event](s.run(append([]string{"log", "--json"}, args...)...))
}

func TestCompactionWaitsForIdleAndItsNoteGoesFirst(t *testing.T) {
	s := start(t)
	s.hitch("w")
	s.try("compact", "w", "--recover").exits(3).prints("no compaction")
	s.send(agents.Delivered, "w", "<<hang:go>>")
	s.run("compact", "w", "--resume", "read notes.md").prints("queued", "it is working")
	s.send(agents.Queued, "w", "later")
	s.run("status", "w", "--why").prints("compaction queued")
	s.write("go", "")
	prompts := s.given("w", scripted.Prompted, 4)
	s.holds("the order", prompts[1]+"|"+prompts[2]+"|"+prompts[3], "/compact |[gang:", "read notes.md [/")
	s.holds("the last prompt", prompts[3], "later")
	s.wait("w", agents.Idle)
	s.run("compact", "w").prints("compaction completed")
}

func TestAStuckCompactionIsRecoveredAndSendsNoNote(t *testing.T) {
	s := start(t)
	s.hitch("w", "--hook-delay", "1h")
	stuck := make(chan outcome)
	go func() { stuck <- s.try("compact", "w", "--resume", "the note") }()
	s.given("w", scripted.Prompted, 1)
	s.run("compact", "w", "--recover").prints("failed")
	(<-stuck).exits(1).prints("no note was sent")
	equal(t, "the queue", s.run("queue", "--all").stdout, "")
}

func TestRecoverSubmitsOnlyAMessageThatIsStillInTheBox(t *testing.T) {
	s := start(t)
	for name, task := range map[string]string{"short": "the task", "folded": strings.Repeat("a line\n", 50) + "the task", "cleared": "gone"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := *s
			s.TB = t
			s.try("hitch", name, "-c", "scripted", "-t", task, "--", "--enter-needs", s.path(name)).exits(5).prints("unverified")
			if s.write(name, ""); name == "cleared" {
				s.run("keys", name, "C-u", "m", "e")
				s.untilPrints([]string{"capture", name, "--composer"}, "me\n")
				s.try("hitch", name, "--recover").exits(3).prints("events.jsonl")
				return
			}
			s.run("hitch", name, "--recover").prints("delivered")
			equal(t, "copies of the task", strings.Count(s.given(name, scripted.Prompted, 1)[0], task), 1)
			s.try("hitch", name, "--recover").exits(3)
		})
	}
}

func TestSuspendStopsTheWholeTree(t *testing.T) {
	s := start(t)
	s.hitch("w")
	s.run("send", "w", "<<sh:echo $$ > pid; until test -e go; do sleep 0.02; done>><<say:finished>>")
	s.untilFile("pid", "\n")
	tool, _ := strconv.Atoi(strings.TrimSpace(s.read("pid")))
	w := s.attach(desk, "w").presses("C-b", "s").sees("= suspended", "r resumes")
	equal(t, "the CLI and its tool are stopped", proc.Stopped(s.status("w").PID) && proc.Stopped(tool), true)
	equal(t, "the reason", s.send(agents.Queued, "w", "--now", "held").Reason, "it is suspended")
	s.try("interrupt", "w").exits(3).prints("resume w")
	s.write("go", "")
	w.presses("C-b", "r").sees("finished")
	s.given("w", scripted.Prompted, 2)
}

func TestOnlyWitnessesDecideAState(t *testing.T) {
	s := start(t)
	s.write(s.home.Path("config.toml"), "wedged_after = '300ms'\n")
	s.hitch("w")
	s.run("send", "w", "--wait", `<<say:Do you trust this folder?\n❯ 1. Yes\nusage limit reached>>`)
	s.run("status", "w", "--why").prints("w idle", "why: OSC 7501: done")

	s.run("send", "w", "<<hang:go>>")
	s.wait("w", agents.Wedged)
	s.run("status", "w", "--why").prints("watchdog", "looks")
	s.write("go", "")
	s.wait("w", agents.Idle)
	s.run("tick").prints("w  idle")
	ticks := s.events("--type", "tick")
	equal(t, "the first tick's source", ticks[0].Source, "watchdog")
	equal(t, "a command's tick", slices.ContainsFunc(ticks, func(e agents.Event) bool { return e.Source == "command" }), true)

	s.run("send", "w", "<<ask:true>>")
	s.wait("w", agents.Blocked)
	s.must(syscall.Kill(s.status("w").PID, syscall.SIGKILL))
	s.wait("w", agents.Exited)
	s.run("status", "w", "--why").prints("process: ended by signal")
}

func TestAUsageLimitResumesOnce(t *testing.T) {
	s := start(t)
	s.hitch("w")
	s.hitch("vague")
	s.try("send", "vague", "--wait", "<<fail:usage limit reached>>").exits(1)
	s.try("send", "w", "--wait", "<<fail:usage limit reached, try again in 2s>>").exits(1)
	s.run("send", "w", "held back")
	prompts := s.given("w", scripted.Prompted, 3)
	s.holds("the prompts", prompts[1]+"|"+prompts[2], "limit has reset", "|[gang:self")
	s.run("tick")
	s.run("log", "--agent", "w").prints(`"state":"limited"`, `"detail":"resumes `)
	s.run("status", "vague").prints("limited (reset unknown)")
	s.given("w", scripted.Prompted, 3)
	s.given("vague", scripted.Prompted, 1)
}

func TestScheduledAndLiveOnlyMessages(t *testing.T) {
	s := start(t)
	s.hitch("w")
	s.holds("the reason", s.send(agents.Queued, "w", "--at", "1h", "stale").Reason, "scheduled for")
	s.send(agents.Queued, "w", "--from", "ci", "--at", "2h", "another sender's")
	s.send(agents.Delivered, "w", "--live-only", "<<hang:go>>")
	s.try("send", "w", "--live-only", "not now").exits(3).prints("it is working")
	s.send(agents.Queued, "w", "--at", "500ms", "--supersede", "soon")
	s.write("go", "")
	s.holds("the second prompt", s.given("w", scripted.Prompted, 2)[1], "soon")
	s.wait("w", agents.Idle)
	held := decode[agentcmd.HeldList](s.run("queue", "--json"))
	equal(t, "what is held", fmt.Sprint(len(held), held[0].From), "1ci")
}

func TestTheLogRebuildsTheRoster(t *testing.T) {
	s := start(t)
	s.hitch("a")
	s.hitch("b")
	s.hitch("gone")
	s.run("drop", "gone")
	s.run("send", "a", "--wait", "\u009b31m")
	s.wait("a", agents.Idle)
	s.asks("b", "<<ask:true>>")
	s.send(agents.Queued, "b", "held")
	var kinds []agents.EventType
	for _, event := range s.events("--agent", "a", "--type", "message_typing,message_delivered,message_queued") {
		kinds = append(kinds, event.Type)
	}
	equal(t, "a's events", fmt.Sprint(kinds), "[message_queued message_typing message_delivered]")
	s.try("log", "--type", "nonsense").exits(2).prints("turn_ended")

	roster, log := s.run("roster", "--json").stdout, s.run("log").prints(`\u009b`).stdout
	s.run("down", "main")
	for _, copied := range []string{log, log + `{"v":1,"type":"agent_dro`, "\ufeff" + strings.ReplaceAll(log, "\n", "\r\n")} {
		s.write("copy.jsonl", copied)
		equal(t, "the replayed roster", s.run("replay", "copy.jsonl", "--json").stdout, roster)
	}
	s.write("copy.jsonl", strings.Replace(log, "\n", "\n{broken\n", 1))
	s.try("replay", "copy.jsonl").exits(1).prints("line 2")
	s.write("copy.jsonl", `{"v":2,"type":"tick"}`)
	s.try("replay", "copy.jsonl").exits(1).prints("update ggboss")
	s.try("log").exits(3)
	equal(t, "teams", s.run("teams").stdout, "")
}

func TestConfigNamesEachSource(t *testing.T) {
	s := start(t)
	s.write(s.home.Path("config.toml"), "\nhistory = 50\n[keys.anywhere]\nM-1 = 'focus 1'\n")
	s.write(s.home.Path("settings.json"), `{"workerProvider": "openai", "workerModel": "gpt-5"}`)
	s.env = s.env.With("GGBOSS_TEAM", "night")
	list := decode[teamcmd.Settings](s.run("config", "--json"))
	for _, want := range []teamcmd.Setting{
		{Name: "team", Value: "night", Source: "$GGBOSS_TEAM"},
		{Name: "history", Value: "50", Source: s.home.Path("config.toml") + " line 2"},
		{Name: "keys.anywhere.M-1", Value: "focus 1", Source: s.home.Path("config.toml") + " line 4"},
		{Name: "wedged_after", Value: "5m0s", Source: "default"},
		{Name: "worker_model", Value: "codex:gpt-5", Source: s.home.Path("settings.json")},
	} {
		if !slices.Contains(list, want) {
			t.Errorf("%+v is not in\n%s", want, list.Text())
		}
	}
}

func TestAsGang(t *testing.T) {
	s := start(t)
	s.write("taken/gang", "mine")
	s.try("alias", "taken").exits(3).prints("another program")
	s.run("alias", "bin")
	s.run("alias", "bin")
	s.write("state/roles/critic.md", "\ufeffFind faults.\r\n")
	s.env = s.env.With("PATH", s.path("bin")+":"+tools).With("GANG_STATE_ROOT", s.path("state"))
	s.home, s.program = config.Home(s.path("state")), s.path("bin/gang")
	s.holds("the output", s.shell(`
		gang up -c scripted -m sonnet -e high
		gang hitch worker -c scripted -d "$PWD" -r critic -t '<<hang:go>>'
		printf '%s\n' '<<sh:echo report | gang send lead>>' | gang send worker --from operator
		gang queue worker; gang capture worker 40; gang capture --composer worker; gang context worker; gang config
		gang interrupt worker -m 'Stop and report.'
		gang wait worker; gang compact worker --resume 'Go on.'; gang status worker --why; gang tick; gang log > team-log.jsonl`),
		"accepted", "gangline", "$GANG_STATE_ROOT", "compaction completed")
	s.holds("the lead's message", s.given("lead", scripted.Prompted, 1)[0], "[gang:worker#", "report")
	s.holds("the briefs", s.records("lead", scripted.Briefed)[0]+s.records("worker", scripted.Briefed)[0], "Your role is lead", "\nFind faults.\n")
	s.shell("gang drop worker; gang down gangline; GANG_SESSION=review gang up -c scripted")
	equal(t, "teams", decode[teamcmd.TeamList](s.run("teams", "--json"))[0].Name, "review")
	s.run("replay", "team-log.jsonl").prints("lead", "worker")
}
