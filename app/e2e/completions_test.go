package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"ggboss/app/command/completions"
	"ggboss/app/command/taskcmd"
)

func TestCompletionsFollowTheTableAndStartNoTeam(t *testing.T) {
	s := start(t)
	s.savedSessions()
	task := decode[taskcmd.TaskInfo](s.run("tasks", "add", "api", "Paint it", "--json"))
	for line, want := range map[string]string{
		"gg sess":                      "sessions",
		"gg --json sessions s":         "show stats search",
		"gg help tasks r":              "run reply rm",
		"gg sessions li":               "list",
		"gg collar ":                   "list check",
		"gg sessions prune --ol":       "--older-than",
		"gg wait x --state=w":          "working wedged",
		"gg log --type x,agent_hi":     "x,agent_hitched",
		"gg hitch x -c cod":            "codex",
		`gg hitch x -t "a b" -d "my f`: "folders",
		"gg hitch x -- --t":            "files",
		"gg sessions show 2020-04":     savedPanel,
		"gg --resume ":                 savedChat,
		"gg tasks rm ":                 string(task.ID),
		"gg send ":                     "",
		"gg nonsense ":                 "",
	} {
		offers := decode[completions.Offers](s.run("completions", "bash", "--json", "--line="+line))
		got := offers.Paths
		for _, offer := range offers.Words {
			got += " " + offer.Word
		}
		if got = strings.TrimSpace(got); got != want {
			t.Errorf("%q completes to %q, want %q", line, got, want)
		}
	}
	equal(t, "whether a team was started", s.exists(s.home.Path("teams")), false)
}

func TestTabCompletesInRealShells(t *testing.T) {
	for _, shell := range []struct{ name, flag, setup string }{
		{"bash", "--norc", `eval "$(gg completions bash)"`},
		{"zsh", "-f", `autoload -U compinit; compinit -u -D; eval "$(gg completions zsh)"`},
		{"zsh", "-f", `gg completions zsh >../bin/_gg; fpath+=(${PWD:h}/bin); autoload -U compinit; compinit -u -D`},
		{"fish", "--no-config", `gg completions fish | source`},
	} {
		t.Run(shell.name, func(t *testing.T) {
			program, err := exec.LookPath(shell.name)
			if err != nil {
				t.Skip(err)
			}
			s := start(t)
			s.write("my project/.keep", "")
			s.write("my notes.txt", "")
			s.write("../bin/.keep", "")
			s.must(os.Symlink(binary, s.path("../bin/gg")))
			s.env = s.env.With("PATH", s.path("../bin")+":"+tools+":/usr/bin:/bin")
			s.script("zebra", "cat")
			s.run("hitch", "shell", "--size", "200x50", "--", program, shell.flag, "-i")
			s.run("keys", "shell", "--text", shell.setup+"; touch ready")
			s.run("keys", "shell", "Enter")
			s.untilFile("ready")
			for typed, want := range map[string]string{
				"gg sessions pru":       "gg sessions prune",
				"gg send zeb":           "gg send zebra",
				"gg wait x --state=wed": "gg wait x --state=wedged",
				"gg roster --te":        "gg roster --team",
				"gg hitch x -d my":      `gg hitch x -d my\ project/`,
				"gg up --dir=my":        `gg up --dir=my\ project/`,
				`gg replay my\ n`:       `gg replay my\ notes.txt`,
			} {
				s.run("keys", "shell", "--text", typed)
				s.run("keys", "shell", "Tab")
				s.shows("shell", want)
				s.run("keys", "shell", "C-u")
			}
		})
	}
}
