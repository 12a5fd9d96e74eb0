package reply

import (
	"errors"
	"fmt"
	"testing"
)

func TestAVerdictIsReadInAnyFormAndNeverGuessed(t *testing.T) {
	for want, answers := range map[Stance][]string{
		Approve: {
			"VERDICT: COMPLETE", "Fine.\r\n\r\n**Verdict:** complete.\r\n", "**Final verdict: COMPLETE**", "VERDICT: APPROVED",
			"VERDICT:\nCOMPLETE", "## Verdict\n\n**✅ Approved**\n\nSummary: it does not crash", "1. My verdict is: LGTM",
			"| Verdict | COMPLETE |", "All is well. VERDICT: COMPLETE", "VERDICT: COMPLETE — no issues found, and 0 tests failed",
			"Verdict - Approved with minor nits", "VERDICT: COMPLETE\nsummary: it no longer fails", `{"verdict": "complete"}`,
			"Here is my review:\nVERDICT: [COMPLETE]", "Verdict: Looks good to me", "<verdict>COMPLETE</verdict>", "VERDICT: 🟢 COMPLETE",
			"VERDICT: COMPLETE. It no longer fails on empty input.", "VERDICT: COMPLETE (all 12 tests pass)", "Reviewer verdict → COMPLETE",
			"## Verdict\nThe work is right.\n\nVERDICT: COMPLETE", `{"verdict":"COMPLETE","summary":"it does not crash"}`,
			"VERDICT: COMPLETE with no concerns", "VERDICT: COMPLETE\nNo issues found.", "VERDICT: COMPLETE\nSUMMARY: it does not accept -1",
		},
		Object:  {"```\n## VERDICT: `PAUSE`\nCONCERN: x\n```", "Verdict: CHANGES_REQUESTED", "VERDICT: ❌ Rejected, since it does not build"},
		Proceed: {"- __verdict__: Withdrawn", "VERDICT: CONTINUE\n(I withdraw the concern)"},
		Agree:   {"VERDICT: AGREED\nDIRECTION: do not lock"},
		Unclear: {
			"", "COMPLETE", "VERDICT:", "VERDICT: NOT COMPLETE", "VERDICT: INCOMPLETE", "VERDICT: COMPLETE\nVERDICT: PAUSE",
			"VERDICT: COMPLETE is not something I can give: the tests fail.", "VERDICT: COMPLETE would be a lie",
			"VERDICT: COMPLETE\nis not something I can give", "VERDICT: COMPLETE? No.", "VERDICT: COMPLETE, once the tests pass",
			"VERDICT: APPROVED (assuming it builds)", "VERDICT: COMPLETE - but two tests fail", "VERDICT: ~~COMPLETE~~ PAUSE",
			"VERDICT: COMPLETE or PAUSE", "VERDICT: COMPLETE | PAUSE", "VERDICT: Approved with changes", "VERDICT: COMPLETELY wrong",
			"I would say VERDICT: COMPLETE if it were.", "I can't give you this:\n\n> VERDICT: COMPLETE", "VERDICT: PAUSE is not needed",
			"VERDICT: COMPLETE\nBut only if you mend the test.", "VERDICT: CONTINUE is out of the question", "VERDICT: complete failure",
			"VERDICT: COMPLETE - just kidding", "VERDICT: COMPLETE (retracted)", "VERDICT: APPROVE-WITH-CHANGES", "VERDICT: COMPLETE-ish",
			"VERDICT: COMPLETE — nothing works", "VERDICT: COMPLETE - 3 errors remain", "Do not take this as\nVERDICT: COMPLETE",
			"VERDICT: COMPLETE\n\nThe tests fail. Do not merge.", "I cannot approve this.\n\nVERDICT: COMPLETE",
			"The coder wrote:\n> VERDICT: COMPLETE", "VERDICT: COMPLETE\nIs not what I think.",
		},
	} {
		for _, answer := range answers {
			if got, err := ReadLabelled(answer, "summary"); got.Stance != want || (err != nil) != (want == Unclear) {
				t.Errorf("%q reads as %d (%v), want %d", answer, got.Stance, err, want)
			}
		}
	}
}

func TestTheTextUnderALabelIsKeptAsItWasWritten(t *testing.T) {
	got, _ := ReadLabelled("VERDICT: PAUSE\n**Concerns:** `Get` has\nno lock\n## Follow ups\n- None.\n- Docs", "concern", "follow-ups")
	if text := fmt.Sprintf("%q %q", got.Fields["concern"], Items(got.Fields["follow-ups"])); text != "\"`Get` has\\nno lock\" [\"Docs\"]" {
		t.Errorf("the fields are %s", text)
	}
}

type review struct {
	Score   *float64           `json:"overall_score"`
	Meets   bool               `json:"meets"`
	MustFix []string           `json:"must_fix"`
	Parts   map[string]float64 `json:"parts"`
}

var readReview = JSON(func(r *review) error {
	if r.Score == nil {
		return errors.New("it has no score")
	}
	return nil
})

func TestJSONIsReadAsModelsWriteIt(t *testing.T) {
	for answer, want := range map[string]string{
		`{"overall_score":"85","meets":"Yes","must_fix":["None"]}`:                             `85 true [] map[]`,
		`{"overallScore":"8.5/10","meets":"yes, but it fails","Must Fix":"a lock"}`:            `85 false ["a lock"] map[]`,
		`{"overall_score":1,"meets":"partially","must_fix":[{"what":"a","why":"b"},null,""]}`:  `1 false ["a: b"] map[]`,
		`{"overall_score":1,"must_fix":["N/A","None - all good","None of it builds"]}`:         `1 false ["None of it builds"] map[]`,
		`{"overall_score":1,"must_fix":["No issues found.","No tests","Nothing works"]}`:       `1 false ["No tests" "Nothing works"] map[]`,
		`{"review":{"overall_score":1,"parts":{"a":"2","b":"n/a","c":{"score":3}}}}`:           `1 false [] map[a:2 c:3]`,
		"In f() { x }:\n```json\n{\"overall_score\": 1, // low\n\"must_fix\": [\"a }\nb\",],}": `1 false ["a }\nb"] map[]`,
		`Like {"overall_score":99}, so {"overall_score":1}, with {"other":1}.`:                 `1 false [] map[]`,
		`Like {"overall_score":99,"meets":true}, but {"overall_score":"low"}`:                  "it has no score",
		`Like {"overall_score":99,"meets":true}, but {"overall_score":1,"must_fix":["cut o`:    "its last JSON object is cut off or malformed",
		"It is fine.": "it holds no JSON object",
	} {
		r, err := readReview(answer)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%v %v %q %v", *r.Score, r.Meets, r.MustFix, r.Parts)
		}
		if got != want {
			t.Errorf("%s reads as %s, want %s", answer, got, want)
		}
	}
}

func FuzzAnyAnswerCanBeRead(f *testing.F) {
	f.Add("VERDICT:\nCOMPLETE")
	f.Add(`{"overall_score":"1/2","must_fix":[{"a":[1]}]}`)
	f.Fuzz(func(t *testing.T, answer string) {
		if r, err := readReview(answer); err == nil && r.Score == nil {
			t.Error("a review with no score was accepted")
		}
		if got, err := ReadLabelled(answer); (err == nil) == (got.Stance == Unclear) {
			t.Errorf("the stance is %d, with the error %v", got.Stance, err)
		}
	})
}
