package pair

import "testing"

func TestAVerdictIsReadInAnyMarkdownAndNeverGuessed(t *testing.T) {
	for reply, want := range map[string]Verdict{
		"VERDICT: COMPLETE":                         Complete,
		"Fine.\r\n\r\n**Verdict:** complete.\r\n":   Complete,
		"```\n## VERDICT: `PAUSE`\nCONCERN: x\n```": Pause,
		"- __verdict__: Withdrawn":                  Continue,
		"VERDICT: NOT COMPLETE":                     "",
		"VERDICT: INCOMPLETE":                       "",
		"VERDICT: COMPLETE\nVERDICT: PAUSE":         "",
		"I would say VERDICT: COMPLETE if it were.": "",
		"": "",
	} {
		if got, err := readReview(reply); (err != nil) != (want == "") || err == nil && got.Verdict != want {
			t.Errorf("%q reads as %q (%v), want %q", reply, got.Verdict, err, want)
		}
	}
	if got, _ := readReview("VERDICT: PAUSE\n**Concern:** `Get` has\nno lock"); got.Concern != "`Get` has\nno lock" {
		t.Errorf("the concern is %q", got.Concern)
	}
	if _, err := readFinalReview("VERDICT: CONTINUE"); err == nil {
		t.Error("CONTINUE was taken as a final verdict")
	}
}
