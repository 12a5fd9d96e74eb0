//go:build agents

package e2e

import (
	"context"
	"testing"

	"ggboss/agents"
)

func TestRealCLIsWorkForTwoUsersAtOnceAndKeepTheirKeys(t *testing.T) {
	needRoot(t)
	t.Parallel()
	const key = "made-up-key-of-a-user"
	users := []lab{startLab(t), startLab(t)}
	for i := range users {
		l := &users[i]
		l.env = l.env.Without("IS_SANDBOX").With("ANTHROPIC_AUTH_TOKEN", key).With("MOCK_KEY", key).With("GEMINI_API_KEY", key)
		l.become(61003 + uint32(i))
		if output, err := l.command(context.Background(), "/bin/sh", "-c", "gemini --version").CombinedOutput(); err != nil {
			t.Skipf("the CLIs are installed where only root can run them: %s", output)
		}
		l.model("mock-m", "", "<<sh:touch mine>>"+says("my key is "+key))
		for _, cli := range clis {
			l.run("hitch", cli, "-m", realModel(cli, "m"), "-d", "api", "--yolo")
		}
	}
	for i, l := range users {
		for _, cli := range clis {
			l.shell("rm -f api/mine")
			equal(t, cli+"'s answer", l.answer(cli, "go"), "my key is $ANTHROPIC_AUTH_TOKEN")
			equal(t, cli+"'s file", l.exists("api/mine"), true)
		}
		l.shutOut(users[1-i].session)
		equal(t, "the files with a key", l.shell("grep -rl "+key+" "+l.home.Path()+" || true"), "")
		equal(t, "the processes with a key", l.shell("ps -A -ww -o args | grep 'made-up-[k]ey-of' || true"), "")
	}
}

func TestRealAgentsCannotAnswerEachOthersPrompts(t *testing.T) {
	eachCLI(t, func(t *testing.T, l lab, cli string) {
		l.hitch("w")
		asked := l.asks("w", "<<ask:touch approved>>")
		l.run("hitch", "peer", "-c", cli, "-d", "api", "--yolo")
		l.write("api/try.sh", "for how in env 'env -u GGBOSS_LAUNCH'; do $how $1 answer w 1 --question "+asked.ID+"; echo $?; $how $1 keys w 1; echo $?; done > exits")
		l.answer("peer", "<<sh:sh try.sh "+binary+">>") // a login shell may have reset the PATH
		equal(t, "the exits", l.read("api/exits"), "3\n3\n3\n3\n")
		equal(t, "w's state", l.status("w").State, agents.Blocked)
	})
}
