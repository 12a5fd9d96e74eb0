package e2e

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"ggboss/agents"
	"ggboss/app/command"
	"ggboss/app/command/agentcmd"
	"ggboss/app/command/table"
	"ggboss/app/command/teamcmd"
	"ggboss/app/fastpath"
	"ggboss/vt/proc"
)

func TestBadCommandLinesSayWhyAndStartNothing(t *testing.T) {
	s := start(t)
	for line, want := range map[string]struct {
		exit int
		says string
	}{
		"frobnicate":               {2, "not a command"},
		"--frobnicate":             {2, "unknown flag"},
		"send":                     {2, "<name>"},
		"wait w --timeout soon":    {2, "not a duration"},
		"--team ../x roster":       {2, "cannot name a team"},
		"down":                     {2, "<team>"},
		"hitch w --size big":       {2, "not a size"},
		"roster":                   {3, "not running"},
		"capture w":                {3, "not running"},
		"down main":                {3, "no team"},
		"hitch w -c nope":          {3, "no collar"},
		"hitch w -c claude":        {3, "npm install -g @anthropic-ai/claude-code"},
		"hitch w -d nowhere -- sh": {3, "no such folder"},
		"hitch w -- no-such":       {3, "not on the PATH"},
		"hitch a/b -- sh":          {3, "cannot name an agent"},
		"hitch w --size 0x5 -- sh": {3, "1x1"},
		"--boss-model nope:x":      {3, "no collar"},
	} {
		s.try(strings.Fields(line)...).exits(want.exit).prints(want.says)
		equal(t, "teams after "+line, s.run("teams", "--json").stdout, "[]\n")
	}
	s.run("version").prints("ggboss ")
	s.run("--help").prints("--project", "hitch")
	s.run("help", "send").prints("--wait")
}

func TestAPlainProgramRunsAndKeepsItsLastScreen(t *testing.T) {
	s := start(t)
	s.script("p", `seq 100; stty size; printf '\033[1m世界\033[m  \n'; read line; echo "got $line $$"; exit 7`, "--size", "40x10")
	s.shows("p", "10 40", "世界")
	equal(t, "the last lines", s.run("capture", "p", "3").stdout, "100\n10 40\n世界\n")
	equal(t, "the rows of the screen", strings.Count(s.run("capture", "p").stdout, "\n"), 10)
	s.run("capture", "p", "1", "--ansi").prints("\x1b[1m世界\x1b[0m")
	s.run("search", "世").prints("p  世界")
	running := s.status("p")
	equal(t, "its state", running.State, agents.Running)
	s.try("send", "p", "rm -rf .").exits(3).prints("plain program")
	s.try("keys", "p", "Nonsense").exits(2)
	s.try("hitch", "p", "--", "sh").exits(3).prints("taken")

	s.run("keys", "p", "--text", "a;b", "Enter")
	s.wait("p", agents.Exited)
	s.run("capture", "p").prints("got a;b " + strconv.Itoa(running.PID))
	s.run("status", "p", "--why").prints("process: exit status 7")
	s.try("wait", "p").exits(1).prints("will not be idle")
}

func TestPanesGetTheCallersEnvironmentLessItsMarks(t *testing.T) {
	s := start(t)
	s.run("up", "--no-lead", "--detach")
	for _, entry := range []string{"CLAUDECODE=1", "CLAUDE_CODE_CHILD_SESSION=1", "TMUX=/x", "GIT_EDITOR=true", "CLAUDE_CODE_MAX_RETRIES=2", "API_KEY=hush", "TERM=wezterm"} {
		s.env = append(s.env, entry)
	}
	s.script("p", "env > seen; echo end >> seen")
	s.untilFile("seen", "CLAUDE_CODE_MAX_RETRIES=2", "API_KEY=hush", "TERM=xterm-256color", "GGBOSS_AGENT=p", "end\n")
	for _, gone := range []string{"CLAUDECODE", "CHILD_SESSION", "TMUX", "GIT_EDITOR"} {
		equal(t, gone+" in the pane", strings.Contains(s.read("seen"), gone), false)
	}
	equal(t, "a key in the log", strings.Contains(s.read(s.home.Path("teams", "main", "events.jsonl")), "hush"), false)
}

func TestDropAndDownLeaveNoProcessAndTouchNoOther(t *testing.T) {
	s := start(t)
	pids := map[string][]int{}
	for _, name := range []string{"a", "b"} {
		s.hitch(name)
		s.run("send", name, "--wait", "<<sh:(trap '' HUP TERM; sleep 600 & echo $! > "+name+".pid) >/dev/null 2>&1>>")
		orphan, err := strconv.Atoi(strings.TrimSpace(s.read(name + ".pid")))
		s.must(err)
		pids[name] = []int{s.status(name).PID, orphan}
	}
	alive := func(name string) string { return fmt.Sprint(proc.Alive(pids[name][0]), proc.Alive(pids[name][1])) }
	s.run("drop", "a")
	equal(t, "a and b", alive("a")+" "+alive("b"), "false false true true")
	server := decode[teamcmd.TeamList](s.run("teams", "--json"))[0].PID
	s.run("down", "main", "--keep-log")
	equal(t, "b", alive("b"), "false false")
	s.until("the server to be gone", func() (any, bool) { return server, !proc.Alive(server) })
	equal(t, "teams", s.run("teams", "--json").stdout, `[{"name":"main","pid":0,"running":false}]`+"\n")
	s.run("down", "main")
	equal(t, "teams", s.run("teams", "--json").stdout, "[]\n")
}

func TestHomesAndTeamsNeverMeetHoweverLongThePath(t *testing.T) {
	s := start(t)
	long := s.path(strings.Repeat("a-long-folder/", 12))
	for _, name := range []string{"one", "two"} {
		s.env = s.env.With("GGBOSS_HOME", long+"/"+name)
		s.script(name, "cat")
		s.script(name+"-other", "cat", "--team", "other")
		equal(t, "agents", len(decode[agentcmd.AgentList](s.run("roster", "--json"))), 1)
		env := s.env
		defer func() {
			s.env = env
			s.run("down", "main")
			s.run("down", "other")
		}()
	}
}

func TestOnlyItsUserCanReachATeam(t *testing.T) {
	s := start(t)
	s.script("p", "cat")
	teams, _ := s.home.Teams()
	socket, err := teams[0].Socket()
	s.must(err)
	for _, path := range []string{socket, socket[:strings.LastIndex(socket, "/")], teams[0].Log(), s.home.Path("debug.log")} {
		info, err := os.Stat(path)
		s.must(err)
		equal(t, "others' rights to "+path, info.Mode().Perm()&0o077, 0)
	}
}

func TestFrequentCommandsSkipTheHeavyInitialisers(t *testing.T) {
	s := start(t)
	s.script("p", "cat")
	s.env = s.env.With("GODEBUG", "inittrace=1")
	s.run("version").prints("chroma", "go-sdk/mcp")
	for _, args := range [][]string{{"hook"}, {"capture", "p"}} {
		if trace := s.run(args...).stderr; strings.Contains(trace, "chroma") || strings.Contains(trace, "go-sdk/mcp ") {
			t.Errorf("%s ran heavy initialisers:\n%s", args, trace)
		}
	}
	for _, row := range table.All().Rows(command.Shell) {
		for _, name := range fastpath.Commands() {
			if row.Name == name && row.Needs != command.Team && row.Needs != command.NewTeam {
				t.Errorf("%s does not always run in the server", name)
			}
		}
	}
}
