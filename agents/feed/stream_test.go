package feed

import (
	"runtime"
	"strings"
	"testing"
)

func TestALongStreamIsNotCopiedForEachPiece(t *testing.T) {
	const pieces = 5000
	f, line := New(nil), strings.Repeat("x", 99)+"\n"
	f.Stream(ThinkingEntry, "first")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range pieces {
		f.Stream(AnswerEntry, line)
	}
	runtime.ReadMemStats(&after)
	entries := f.Tail(2)
	if used := after.TotalAlloc - before.TotalAlloc; used > 20<<20 || entries[0].Text != "first" || entries[1].Text != strings.Repeat(line, pieces) {
		t.Fatalf("it took %d bytes, for %.20q and %d bytes of text", used, entries[0].Text, len(entries[1].Text))
	}
}
