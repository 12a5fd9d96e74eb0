package evidence

import (
	"strings"
	"testing"
	"time"

	"ggboss/agents"
	"ggboss/agents/git"
)

func TestASummaryIsReadInAnyOrdinaryMarkdown(t *testing.T) {
	for _, reply := range []string{
		"Lead.\nChanged: a.go\nVerified: ok\nStatus: DONE",
		"Lead.\r\n\r\n**Changed:** a.go\r\n**Verified**: ok\r\n**Status: done**.\r\n",
		"Lead.\n- **Changed:** a.go\n- **Verified:** ok\n- **Status:** ✅ `DONE`",
		"Lead.\n## Changed\na.go\n\n## Verified\nok\n\n## Status\nDONE",
		"Lead.\n1. Changed: a.go\n2. Verified: ok\n3. Status: DONE",
		"Lead.\n| Changed | a.go |\n|---|---|\n| Verified | ok |\n| **Status** | DONE |",
		"Lead.\n> Changed: a.go\n> Verified: ok\n> Status: BLOCKED\n> Status: DONE, at last",
	} {
		if got, want := ParseSummary(reply), (Summary{Lead: "Lead.", Changed: "a.go", Verified: "ok", Status: Done}); got != want {
			t.Errorf("%q reads as %+v", reply, got)
		}
	}
	for _, reply := range []string{"All done.", "Status: not done", "The status is DONE", "Status: DONE, UNVERIFIED, PARTIAL, BLOCKED or INFO", "Status: DONE\nStatus: unclear"} {
		if got := ParseSummary(reply).Status; got != "" {
			t.Errorf("%q has the status %s", reply, got)
		}
	}
}

func TestClaimsAreHeldAgainstWhatWasSeen(t *testing.T) {
	s := newSample(t, files{"old.go": "x", "Makefile": "x", ".gitignore": "ignored.json"})
	here, dir, began := Here{Snapshots: s.Snapshots}, s.top, time.Now()
	start := here.Begin(t.Context())
	s.write(files{"src/new.go": "x", "my file.txt": "x", "ignored.json": "x"})
	// Each case is the claim, the commands that ran (a ! marks one that failed), and a part of the reason to doubt it.
	for _, c := range [][3]string{
		{"", "", ""},
		{"Verified: `go test ./...` passes", "cd api && go test -race ./... 2>&1", ""},
		{"Verified: npm test (4/4)", "/bin/bash -lc 'CI=1 npm run test'", ""},
		{"Verified: pytest", "!pytest;;uv run python -m pytest -q", ""},
		{"Verified: ran ./check.sh, fine", "sh check.sh", ""},
		{"Verified: all tests pass, and `parse()` returns `nil`", "make test", ""},
		{"Verified: `sh a.sh | grep ok`", "sh a.sh | grep ok", ""},
		{"Verified: n/a\nChanged: nothing", "", ""},
		{"Changed: `src/new.go`, new.go and my file.txt for Node.js; GET /health, e.g. v1.2 of os.Exit", "", ""},
		{"Changed: " + dir + "/src/new.go:12, ignored.json", "", ""},

		{"Verified: `go test ./...` passes", "go build ./...", "`go test ./...` is claimed, but never ran"},
		{"Verified: npm test", "echo npm test passed", "never ran"},
		{"Verified: npm test", "grep 'npm test' README.md", "never ran"},
		{"Verified: npm run build and npm test", "npm run lint;;npm test", "`npm run build` is claimed"},
		{"Verified: cargo test", "cargo test;;!cargo test", "failed with exit 1"},
		{"Verified: make test", "make test || true", "discarded"},
		{"Verified: the site builds", "ls build", "the build is claimed"},
		{"Verified:\n- `go vet`\n- tests pass", "go vet;;cat a_test.go", "the test is claimed"},
		{"Verified: sh test.sh exits 0", "!sh test.sh", "failed"},
		{"Verified: it works", "", "a check is claimed"},
		{"Verified: it works", "!curl localhost", "`curl localhost` failed"},
		{"Changed: src/new.go and old.go", "", "old.go is claimed as changed"},
		{"Changed: the Makefile", "", "Makefile is claimed"},
		{"Changed: docs/missing.md.", "", "docs/missing.md is claimed"},
	} {
		in := Inquiry{Start: start, Purpose: ForTask, Summary: ParseSummary(c[0] + "\nStatus: DONE"), Age: time.Since(began)}
		for line := range strings.SplitSeq(c[1], ";;") {
			tool := agents.Tool{Shell: true, Subject: line, Result: agents.ToolSucceeded}
			if rest, failed := strings.CutPrefix(line, "!"); failed {
				tool.Subject, tool.Result, tool.Exit = rest, agents.ToolFailed, 1
			}
			if line != "" {
				in.Tools = append(in.Tools, tool)
			}
		}
		e := here.Examine(t.Context(), in)
		if reasons := strings.Join(e.Reasons, "; "); (e.Verdict == Done) != (c[2] == "") || !strings.Contains(reasons, c[2]) || len(e.Reasons) > 1 {
			t.Errorf("%q after %q is %s: %s", c[0], c[1], e.Verdict, reasons)
		}
	}
}

func FuzzJudge(f *testing.F) {
	f.Add("Verified: `go test` and ./a\nChanged: a.go\nStatus: DONE", "bash -c 'a || b' | $(c) <<E\nE")
	f.Add("Verified: `./ '`\nStatus: DONE", "")
	here := Here{Snapshots: git.Snapshots{Repo: git.Repo{Dir: f.TempDir()}}}
	f.Fuzz(func(t *testing.T, reply, command string) {
		s := ParseSummary(reply)
		in := Inquiry{Start: Start{NoBase: "no repository", Outside: true}, Purpose: ForTask, Summary: s, Tools: []agents.Tool{{Shell: true, Subject: command}}}
		if e := here.Examine(t.Context(), in); e.Verdict == Done && s.Status != Done {
			t.Errorf("%q is judged DONE", reply)
		}
	})
}
