package journal

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ggboss/agents"
)

func TestATornLastLineIsCutBeforeTheNextEvent(t *testing.T) {
	whole := `{"v":1,"type":"tick","source":"first"}` + "\n"
	for _, torn := range []string{"", "{", `{"v":1,"type":"tick"}`, `{"reason":"` + strings.Repeat("x", 10_000)} {
		path := filepath.Join(t.TempDir(), "events.jsonl")
		if err := os.WriteFile(path, []byte(whole+torn), 0o600); err != nil {
			t.Fatal(err)
		}
		log, err := Open(path)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		err = errors.Join(log.Append(agents.Event{Type: agents.Tick, Source: "second"}), log.Close(),
			Read(path, func(event agents.Event, _ []byte) { got += event.Source + " " }))
		if got != "first second " || err != nil {
			t.Errorf("after %.20q the log reads %q, %v", torn, got, err)
		}
	}
}
