package e2e

import (
	"fmt"
	"strings"
	"testing"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/app/scripted"
)

// otherCLI installs a scripted agent under a command and a collar of its own.
func (s *session) otherCLI(name, more string) {
	s.standIn(name, fmt.Sprintf(`exec %s "$@"`, binary))
	s.collar(name, fmt.Sprintf("base = 'scripted'\nprogram = '%s'\n%s", name, more))
}

func TestAFallbackFinishesATaskThatMetALimit(t *testing.T) {
	s := start(t)
	s.otherCLI("reckless", "[skipping]\nalways = true")
	s.otherCLI("other", "")
	s.write(s.home.Path("config.toml"), "fallback = ['reckless', 'other:m']")
	s.model("m", "you take it over", writes("made", "x")+done)
	s.boss()
	s.addTask("api", "swordfish", "<<fail:usage limit reached, try again in 9h>>")
	s.run("tasks", "run")
	s.tasksAre("done")
	s.run("status", "api").prints("api idle")
	s.run("roster").prints("other:m")
	s.holds("the handover", strings.Join(s.records("api", scripted.Briefed), ""), "Asked: Task: swordfish", "(not finished)")
}

func TestSwitchIsTheUsersAndWaitsForTheTurnsEnd(t *testing.T) {
	s := start(t)
	s.otherCLI("other", "")
	s.hitch("w")
	s.script("p", "cat")
	s.refusedTo("w", "ggboss switch w other")
	s.try("switch", "p", "other").exits(3).prints("no model to switch")
	s.try("switch", "w", "claude").exits(3).prints("not installed")
	s.send(agents.Delivered, "w", "<<hang:go>>"+says("all done"))
	s.run("switch", "w", "other").prints("once its turn has ended")
	s.write("go", "")
	s.holds("the handover", s.given("w", scripted.Briefed, 2)[1], "Answered: all done")
}

func TestRefusedResumesBackOff(t *testing.T) {
	s := start(t)
	s.model("m", "", "<<fail:usage limit reached, try again in 1ms>>")
	s.run("hitch", "w", "-m", "scripted:m")
	s.try("send", "w", "--wait", "go").exits(1)
	s.given("w", scripted.Prompted, 2)
	s.until("a later resume", func() (any, bool) {
		events := s.events("--type", "state_changed")
		last := events[len(events)-1]
		return last.Reading, last.Reading.Until.Sub(last.At).Seconds() > 4
	})
}

func TestAPaneThatCannotBeReadComesToTheInboxWithItsScreen(t *testing.T) {
	s := start(t)
	s.otherCLI("other", "tried = '1.1.9'")
	s.lend("ps")
	s.run("hitch", "w", "-c", "other")
	s.shell(fmt.Sprintf(`printf '\033[2J\033[HA strange menu' > /dev/$(ps -o tty= -p %d | tr -d ' ')`, s.status("w").PID))
	s.wait("w", agents.Unknown)
	equal(t, "the inbox", len(s.inbox()), 0)
	s.send(agents.Queued, "w", "waits")
	s.waitsFor(attention.Question, "A strange menu", "other 1.2.3 is newer than 1.1.9", "ggboss collar check other")
	s.try("doctor").prints("other 1.2.3 is newer than 1.1.9")
}

func TestACLITypedInAShellIsAnAgentUntilItEnds(t *testing.T) {
	for _, shell := range []string{"sh", "bash", "zsh", "fish"} {
		t.Run(shell, func(t *testing.T) {
			s := start(t)
			s.otherCLI("other", "")
			if shell == "zsh" || shell == "fish" {
				s.lend(shell)
			}
			ahead := "export PATH=" + s.env.Get("PATH") + ":$PATH\n"
			s.write("../home/.bashrc", ahead)
			s.write("../home/.zshrc", ahead)
			s.run("hitch", "p", "--", shell)
			s.run("keys", "p", "--text", "other --version; other", "Enter")
			s.wait("p", agents.Idle)
			s.crash()
			s.run("send", "p", "--wait", says("hello")).prints("hello")
			s.send(agents.Delivered, "p", "<<sh:echo $PPID > pid>><<hang:never>>")
			s.send(agents.Queued, "p", "touch ran")
			s.kill(s.pidIn("work/pid"))
			s.wait("p", agents.Running)
			s.run("log", "--type", "message_cancelled").prints("a shell again")
			s.try("send", "p", "hello").exits(3)
			s.run("keys", "p", "--text", "touch back\n", "Enter") // sh leaves a killed program's terminal raw
			s.untilFile("back")
			equal(t, "the held message ran", s.exists("ran"), false)
		})
	}
}

func TestAHostsAgentsGetWhatItsShellSetsAtAPrompt(t *testing.T) {
	s, far, _ := startApart(t)
	far.write(far.env.Get("HOME")+"/.profile", far.read(far.env.Get("HOME")+"/.profile")+"\nexport SHELL="+tools+"/bash\n")
	far.write(far.env.Get("HOME")+"/.bashrc", "case $- in *i*) ;; *) return;; esac\necho chatter\nexport FROM_RC=yes\n")
	s.hitchOn(far)
	s.run("send", "a", "--wait", "<<sh:env >env>>")
	s.holds("its environment", far.read("env"), "FROM_RC=yes")
}
