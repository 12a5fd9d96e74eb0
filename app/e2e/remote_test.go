package e2e

import (
	"bytes"
	endian "encoding/binary"
	"fmt"
	"os"
	"strings"
	"testing"

	"ggboss/app/wire"

	"ggboss/agents"
	"ggboss/app/command/agentcmd"
	"ggboss/app/command/teamcmd"
	"ggboss/app/scripted"
	"ggboss/vt/proc"
)

// startApart returns the user's machine, and the one that its ssh knows as box.
func startApart(t *testing.T) (s, far *session, n *network) {
	t.Helper()
	s, far = start(t), startIn(t, t.TempDir())
	return s, far, s.reach(far)
}

// hitchOn starts the scripted agent a there.
func (s *session) hitchOn(far *session) {
	s.Helper()
	s.run("hitch", "a", "--host", "box", "-c", "scripted", "-d", far.dir)
}

// hosting points the session at the team that it keeps for another machine.
func (s *session) hosting() *session {
	s.Helper()
	host := *s
	host.env = s.env.With("GGBOSS_TEAM", decode[teamcmd.TeamList](s.run("teams", "--json"))[0].Name)
	return &host
}

func TestAnAgentOnAnotherMachineIsAnOrdinaryPane(t *testing.T) {
	s, far, _ := startApart(t)
	s.env = s.env.With("MY_API_KEY", "stays-on-this-machine")
	s.hitchOn(far)
	s.run("hitch", "sh", "-c", "shell", "-d", "box:")
	s.run("roster").prints("box:" + far.dir)
	s.run("send", "a", "--wait", "<<sh:env >env>><<say:from afar>>").prints("from afar")
	if env := far.read("env"); !strings.Contains(env, far.env.Get("HOME")) || strings.Contains(env, "stays-on-this-machine") {
		t.Errorf("its environment is:\n%s", env)
	}

	w := s.attach(desk, "sh", "--zoom").sees("on box")
	w.types("seq 500; stty size; echo $PWD\r").sees("43 160", far.env.Get("HOME"))
	s.run("capture", "sh", "1000").prints("\n1\n2\n3\n")
	w.presses("C-b", "1").focuses(1, "a").types("my draft").sees("my draft")
	s.untilPrints([]string{"capture", "a", "--composer"}, "my draft")
	equal(t, "the reason", s.send(agents.Queued, "a", "after the draft").Reason, "your draft")
	w.presses("C-u")
	far.given("a", scripted.Prompted, 2)

	s.wait("a", agents.Idle)
	s.run("answer", "a", "1", "--question", s.asks("a", "<<ask:touch approved>><<hang:never>>").ID)
	far.untilFile("approved")
	s.send(agents.Accepted, "a", "--now", "meanwhile")
	s.run("suspend", "a")
	s.wait("a", agents.Suspended)
	s.run("resume", "a")
	s.run("interrupt", "a")
	s.wait("a", agents.Idle)
	s.run("compact", "a")
	s.kill(s.status("a").PID)
	s.wait("a", agents.Exited)
	s.run("resume", "a", "--fresh")
	s.run("send", "a", "--wait", "<<say:anew>>").prints("anew")
	after := s.status("a").PID
	s.run("down", "main")
	equal(t, "a lives", proc.Alive(after), false)
	equal(t, "the host's teams", far.run("teams").stdout, "")
}

func TestALinkCutInMidTurnCatchesUpOnce(t *testing.T) {
	s, far, n := startApart(t)
	s.hitch("near")
	s.hitchOn(far)
	answer := s.background("send", "a", "--wait", "<<hang:go>><<sh:ggboss send near one >sent; ggboss send nobody two; ggboss send near three>><<say:done alone>>")
	s.wait("a", agents.Working)
	w := s.attach(desk, "a")
	n.cut()
	w.sees("the link to box is down")
	s.send(agents.Queued, "a", "held here")
	s.try("interrupt", "a").exits(3).prints("link to box is down")
	far.write("go", "")
	far.hosting().wait("a", agents.Idle)
	far.holds("its receipt", far.read("sent"), "queued", "link")
	far.hosting().crash()

	n.mend()
	answer().exits(0).prints("done alone")
	w.sees("● done alone").loses("box is down")
	far.holds("its prompts", strings.Join(far.given("a", scripted.Prompted, 3), "\n"), "held here", `there is no agent "nobody"`)
	got := s.given("near", scripted.Prompted, 2)
	s.holds("the first", got[0], "[gang:a#", "] one [")
	s.holds("the second", got[1], "] three [")
	s.until("three turns", func() (any, bool) { return nil, len(s.events("--agent", "a", "--type", "turn_ended")) == 3 })
	pids := s.pids()
	s.crash()
	s.wait("a", agents.Idle)
	s.run("send", "a", "--wait", "<<say:last>>").prints("last")
	equal(t, "the processes", s.pids(), pids)
	equal(t, "the turns", len(s.events("--agent", "a", "--type", "turn_started")), 4)
	equal(t, "the tool calls", len(s.events("--agent", "a", "--type", "tool_ended")), 1)
}

func TestASilentLinkIsGivenUpAndItsMessageArrivesOnce(t *testing.T) {
	s, far, n := startApart(t)
	s.hitchOn(far)
	n.stall()
	s.send(agents.Queued, "a", "into the void")
	s.untilPrints([]string{"status", "a"}, "the link to box is down")
	n.mend()
	s.run("send", "a", "--wait", "then this")
	s.holds("the first prompt", far.given("a", scripted.Prompted, 2)[0], "into the void")
}

func TestNoMessageIsLostOrDoubledOverALinkThatKeepsDropping(t *testing.T) {
	s, far, n := startApart(t)
	s.hitchOn(far)
	var sent []agents.MessageID
	for i := range 40 {
		sent = append(sent, decode[agentcmd.Sent](s.run("send", "a", "--json", fmt.Sprint("number ", i))).ID)
	}
	for i := 4; i < 40; i += 6 {
		far.until("more prompts", func() (any, bool) { return nil, len(far.records("a", scripted.Prompted)) >= i })
		n.cut()
		n.mend()
	}
	equal(t, "what it got", fmt.Sprint(agents.EnvelopesIn(strings.Join(far.given("a", scripted.Prompted, 40), ""))), fmt.Sprint(sent))
	s.until("every receipt", func() (any, bool) { return nil, len(s.events("--type", "message_delivered")) == 40 })
}

func TestARemoteProjectHasEvidenceAndDiffs(t *testing.T) {
	s, far, n := startApart(t)
	const odd = "it's $(touch ran) a:b"
	far.repos("api")
	far.shell(`mv api "` + strings.ReplaceAll(odd, "$", `\$`) + `"`)
	s.write(s.home.Path("config.toml"), "max_follow_ups = 0\n[verify]\napi = 'test -e made.txt'\n")
	s.run("link", "api=box:../work/"+odd).prints("box:../work/")
	s.addTask("api", "true", "<<write:made.txt on the box>><<hang:../go>><<say:Changed: made.txt\\nStatus: DONE>>")
	s.addTask("api", "false", "<<say:Changed: README.md\\nStatus: DONE>>")
	w := s.open(large, "--boss-model", "scripted", "--worker-model", "scripted").sees("1 idle", "on box")
	s.use(tool("dispatch_pending"))
	far.untilFile(odd + "/made.txt")
	w.presses("C-b", "1", "C-b", "v").sees("file 1 of 1: made.txt", "+ on the box").presses("Esc").loses("file 1 of 1")
	n.cut()
	far.write("go", "")
	far.hosting().wait("api", agents.Idle)
	n.mend()
	tasks := s.tasksAre("done blocked")
	s.holds("the evidence", tasks[0].Evidence.Describe()+tasks[1].Evidence.Describe(), "made.txt +1 -0", "`test -e made.txt` passed", "README.md is claimed")
	far.given("api", scripted.Prompted, 2)
	s.try("pair", "anything", "--dir", "box:api").exits(3).prints("workflows run on this machine")
}

func TestAfterARebootHereContinueRejoinsWhatWorkedOn(t *testing.T) {
	s, far, _ := startApart(t)
	s.hitch("near")
	s.hitchOn(far)
	s.send(agents.Delivered, "a", "<<hang:go>><<say:kept at it>>")
	pid := s.status("a").PID
	s.reboot("near")
	far.write("go", "")
	far.hosting().wait("a", agents.Idle)
	s.run("continue", "--detach")
	s.wait("a", agents.Idle)
	equal(t, "its process", s.status("a").PID, pid)
	s.run("log", "--type", "turn_ended").prints("kept at it")

	far.hosting().reboot("a")
	s.wait("a", agents.Exited)
	s.run("resume", "a")
	s.run("send", "a", "--wait", "<<say:back>>").prints("back")
}

// The ssh here is a script that plays a host's part of the link.
func TestAHostHasNoSayBeyondItsAgent(t *testing.T) {
	s := start(t)
	s.hitch("near")
	var played bytes.Buffer
	played.WriteString(wire.Greeting + "\n")
	for _, note := range []string{
		`{"reached":{"serial":1,"agent":{"state":"idle"}}}`,
		`{"event":{"n":2,"type":"team_started"}}`, `{"event":{"n":3,"type":"agent_dropped","agent":"near"}}`,
		`{"event":{"n":4,"type":"state_changed","agent":"near","reading":{"state":"wedged"}}}`,
		`{"event":{"n":5,"type":"turn_started"}}`, `{"event":{"n":6,"type":"turn_ended"}}`,
		`{"call":{"id":1,"verb":"command","request":{"argv":["drop","near"]}}}`,
		`{"call":{"id":2,"verb":"command","request":{"argv":["send","near","--from","user","forged"]}}}`,
		`{"call":{"id":3,"verb":"examine","inquiry":{"Verify":"touch ran"}}}`,
	} {
		played.Write(endian.BigEndian.AppendUint32([]byte{byte(wire.RequestFrame)}, uint32(len(note))))
		played.WriteString(note)
	}
	s.write("played", played.String())
	s.shell(fmt.Sprintf(`mkdir bin; echo '#!/bin/sh
cat %[1]s/played; cat >>%[1]s/heard' >bin/ssh`, s.dir))
	s.must(os.Chmod(s.path("bin/ssh"), 0o755))
	s.env = s.env.With("PATH", s.path("bin")+":"+tools)
	s.try("hitch", "a", "--host", "box", "-c", "scripted")
	s.untilFile("heard", "may only send", "--from is for a shell", "may only pass on")
	equal(t, "the states", fmt.Sprint(s.status("near").State, " ", s.status("a").State), "idle wedged")
	equal(t, "near's messages", len(s.events("--type", "message_queued")), 0)
}

func TestAHostThatCannotBeUsedSaysWhy(t *testing.T) {
	s, far, _ := startApart(t)
	s.hitch("near")
	s.try("hitch", "a", "--host", "stranger", "-c", "scripted").exits(1).prints("Host key verification failed", "ssh stranger true")
	s.try("hitch", "b", "--host", "box", "-c", "scripted", "-d", "nowhere").exits(1).prints("no such folder")
	s.try("hitch", "c", "--host", "box", "-c", "claude").exits(1).prints("claude")
	for _, host := range []string{"-Ffile", "box;touch ran", "a@-b"} {
		s.try("hitch", "d", "--host="+host, "-c", "scripted").exits(3).prints("cannot name a host")
		s.try("link", "--", host+":api").exits(3).prints("cannot name a host")
	}
	for _, name := range []string{"a", "b", "c"} {
		s.run("drop", name)
	}
	far.write("../home/.profile", "PATH=/nowhere")
	s.try("hitch", "e", "--host", "box", "-c", "scripted").exits(1).prints("box has no ggboss")
}

func TestAMessageThatWaitsOnAHostOutlastsItsReboot(t *testing.T) {
	s, far, n := startApart(t)
	s.hitch("near")
	s.hitchOn(far)
	s.send(agents.Delivered, "a", "<<hang:go>><<sh:ggboss send near held >sent>>")
	n.cut()
	s.untilPrints([]string{"status", "a"}, "the link to box is down")
	far.write("go", "")
	far.hosting().wait("a", agents.Idle)
	far.holds("its receipt", far.read("sent"), "queued", "link")
	far.hosting().reboot("a")

	n.mend()
	s.wait("a", agents.Exited)
	s.run("resume", "a")
	s.holds("the message", s.given("near", scripted.Prompted, 1)[0], "[gang:a#", "] held [")
}
