package evidence

import (
	"fmt"
	"strings"
)

// Finding is what the checks say of a tree.
type Finding string

// The findings. Only Pass is a pass.
const (
	Pass Finding = "passed"
	Fail Finding = "failed"
	// Unproven is a tree with checks that could not be run, did not finish, or did not plainly pass.
	Unproven Finding = "unknown"
	// Unchecked is a project with no checks, or with no test for them to run. Its work can still finish.
	Unchecked Finding = "unchecked"
)

// NewTests is what the tests that a change brings do on the code as it was.
type NewTests string

// The answers. With none, the change brings no tests, or nothing but tests.
const (
	FailWithout    NewTests = "failWithoutChange"
	PassWithout    NewTests = "passWithoutChange"
	UnknownWithout NewTests = "unknown"
)

// Text is the answer as a sentence, or "".
func (n NewTests) Text() string {
	switch n {
	case FailWithout:
		return "The new tests fail without the change."
	case PassWithout:
		return "The new tests also pass without the change."
	case UnknownWithout:
		return "It is not known whether the new tests fail without the change."
	}
	return ""
}

// Verdict is what is known of one exact tree. The zero Verdict is no pass.
type Verdict struct {
	// Tree is the hash that was judged. It is empty for a folder outside git, or where there is no snapshot.
	Tree    string  `json:"tree,omitempty"`
	Finding Finding `json:"finding"`
	// Reason says why the finding is no pass.
	Reason string `json:"reason,omitempty"`
	// Runs are the checks, up to the first that did not pass.
	Runs        []*Run      `json:"runs,omitempty"`
	TestChanges TestChanges `json:"testChanges,omitempty"`
	NewTests    NewTests    `json:"newTests,omitempty"`
}

// CannotJudge is the verdict where something has kept the checks from being run.
func CannotJudge(tree string, cause error) Verdict {
	return Verdict{Tree: tree, Finding: Unproven, Reason: "the work could not be checked: " + cause.Error()}
}

// Checked reports whether a check has passed on the tree.
func (v Verdict) Checked() bool { return v.Finding == Pass }

// Holds reports whether the work may finish: its checks pass, or there are none.
func (v Verdict) Holds() bool { return v.Finding == Pass || v.Finding == Unchecked }

// Last is the check that has decided the verdict, or nil if none ran.
func (v Verdict) Last() *Run {
	if len(v.Runs) == 0 {
		return nil
	}
	return v.Runs[len(v.Runs)-1]
}

// Sentence says what the checks have found.
func (v Verdict) Sentence() string {
	switch v.Finding {
	case Pass:
		var commands []string
		for _, run := range v.Runs {
			commands = append(commands, "`"+run.Command+"`")
		}
		return fmt.Sprintf("Its checks pass: %s.", strings.Join(commands, ", "))
	case Unchecked:
		return fmt.Sprintf("Nothing checked it: %s.", v.Reason)
	case Fail, Unproven:
		return fmt.Sprintf("Its checks do not pass: %s.", v.Reason)
	}
	return "It was not checked."
}

// Text is the verdict in Markdown, without any output.
func (v Verdict) Text() string {
	text := strings.TrimSpace(v.Sentence() + " " + v.NewTests.Text())
	if len(v.TestChanges) > 0 {
		text += "\n\n**Test changes**\n- " + strings.Join(v.TestChanges.Texts(), "\n- ")
	}
	return text
}

// Account is Text with the output of a check that did not pass, for a reviewer.
func (v Verdict) Account() string {
	if last := v.Last(); !v.Holds() && last != nil {
		return strings.TrimSpace(v.Text() + "\n\n" + last.Output)
	}
	return v.Text()
}

// Complaint is why the verdict does not hold, with the output, for the agent that is to mend it.
func (v Verdict) Complaint() string {
	if last := v.Last(); last != nil && last.Output != "" {
		return v.Reason + "\n\n" + last.Output
	}
	return v.Reason
}
