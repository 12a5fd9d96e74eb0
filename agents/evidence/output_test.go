package evidence

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// recording is a real runner's output on a small project.
type recording struct {
	// Tests is the state of that project: passing, failing, unloaded, skipped or empty.
	Tests   string
	Command string
	Exit    int
	Output  string
}

func recordings(t *testing.T) (all []recording) {
	t.Helper()
	files, _ := filepath.Glob("testdata/runners/*.jsonl")
	if len(files) == 0 {
		t.Fatal("there are no recordings")
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(text)) {
			var r recording
			if err := json.Unmarshal([]byte(line), &r); err != nil {
				t.Fatal(err)
			}
			all = append(all, r)
		}
	}
	return all
}

func TestRealRunnersOutputIsRead(t *testing.T) {
	want := map[string]Report{
		"passing": ReportsPass, "failing": ReportsFailure, "unloaded": ReportsNotLoaded,
		"skipped": ReportsNoTests, "empty": ReportsNoTests,
	}
	for _, r := range recordings(t) {
		if got := ReadOutput(r.Output); got != want[r.Tests] && !strings.Contains(r.Command, "| head") {
			t.Errorf("%s with %s tests reports %q:\n%s", r.Command, r.Tests, got, r.Output)
		}
	}
}

func TestOtherOutputIsRead(t *testing.T) {
	for output, want := range map[string]Report{
		"": ReportsNothing,
		"ok\nall good, 2 failed attempts were retried": ReportsNothing,
		"ok 1 - adds":                                                       ReportsNothing,
		"[test] ok  \tshop\t(cached)":                                       ReportsPass,
		"ok  \tshop\t0.1s\n[test] ERROR task failed":                        ReportsFailure,
		"ok  \tshop\t0.1s\nmake: *** [Makefile:2: test] Error 1":            ReportsFailure,
		"a.go:1:2: a linter's own test prints this\nok  \tshop\t0.1s":       ReportsPass,
		"--- FAIL: TestA (0.00s)\nFAIL\tshop/b [build failed]":              ReportsFailure,
		"ok  \tshop/a\t0.1s\nFAIL\tshop/b [build failed]":                   ReportsNotLoaded,
		"ok  \tshop/a\t0.1s [no tests to run]\nok  \tshop/b\t0.1s":          ReportsPass,
		"=== 3 passed, 1 error in 0.2s ===":                                 ReportsFailure,
		"=== 3 passed, 1 xfailed, 2 warnings in 61.20s (0:01:01) ===":       ReportsPass,
		"=== 4 deselected in 0.01s ===":                                     ReportsNoTests,
		"web:test: Tests:       1 failed, 4 passed, 5 total":                ReportsFailure,
		"Tests  4 passed (4)\nErrors  1 error":                              ReportsFailure,
		"12 examples, 0 failures":                                           ReportsPass,
		"12 examples, 1 failure":                                            ReportsFailure,
		"3 runs, 3 assertions, 0 failures, 1 errors, 0 skips":               ReportsFailure,
		"[INFO] Tests run: 4, Failures: 0, Errors: 0, Skipped: 0":           ReportsPass,
		"[ERROR] Tests run: 4, Failures: 0, Errors: 1, Skipped: 0":          ReportsFailure,
		"Results: 4 passed, 1 failed":                                       ReportsFailure,
		"PASSED: 16\nFAILED: 0":                                             ReportsNothing,
		"FAILURES=0, PASSED=3":                                              ReportsNothing,
		"FAILOVER works":                                                    ReportsNothing,
		"PASSED: 15\nFAILED: 1":                                             ReportsFailure,
		"FAILED: 0 is not 1":                                                ReportsFailure,
		"rm: cannot remove 'a'\nmake: [Makefile:2: test] Error 1 (ignored)": ReportsNothing,
		"./tests\nmake: [Makefile:2: test] Error 1 (ignored)":               ReportsFailure,
		"make: 'test' is up to date.":                                       ReportsNoTests,
	} {
		if got := ReadOutput(output); got != want {
			t.Errorf("%q reports %q, not %q", output, got, want)
		}
	}
}
