package collar

import (
	"path/filepath"
	"testing"
)

// FuzzTranscript holds that whatever comes before it, a turn's last line is read.
func FuzzTranscript(f *testing.F) {
	f.Add(`{"reply":"old","used":5,"call":"a","exit":1}`, int64(0))
	f.Add("{\"reply\":\"torn\x00", int64(3))
	transcript := Transcript{Reply: "reply", Tokens: []string{"used"}, ToolID: "call", ToolExit: "exit"}
	path := filepath.Join(f.TempDir(), "transcript.jsonl")
	f.Fuzz(func(t *testing.T, before string, from int64) {
		write(t, path, before+"\n"+`{"reply":"new","used":7,"call":"a","exit":2}`)
		record := transcript.Read(path, min(max(from, 0), int64(len(before))))
		if record.Reply != "new" || record.Usage.Tokens != 7 || record.Ends["a"].Exit != 2 {
			t.Fatalf("%+v", record)
		}
	})
}
