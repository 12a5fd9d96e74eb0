package boss

import (
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"ggboss/agents/feed"
	"ggboss/config"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestALongChatGoesOnInANewFileAndStaysReadable(t *testing.T) {
	r := &recorder{home: config.Home(t.TempDir()), log: slog.New(slog.DiscardHandler)}
	sizes := []int{config.MaxFile, 7 << 20, 7 << 20, 7 << 20, 4}
	for serial, size := range sizes {
		r.entry(&feed.Entry{Serial: serial, Kind: feed.AnswerEntry, Text: strings.Repeat("x", size)})
	}
	sessions, err := Sessions(r.home)
	must(t, err)
	var counts []int
	for i := range sessions {
		must(t, sessions[i].Read())
		counts = append(counts, len(sessions[i].Entries))
	}
	if slices.Sort(counts); !slices.Equal(counts, []int{1, 4}) {
		t.Errorf("the files have %v entries, want 1 and 4", counts)
	}
}

func TestTheOldestSessionsGoButNoneThatIsOpenOrFromBeforeTheBound(t *testing.T) {
	home := config.Home(t.TempDir())
	inUse := &recorder{home: home}
	must(t, inUse.open("open"))
	for age, id := range []string{"newest", "newer", "old", "open", "unmarked"} {
		path, changed := home.Path("sessions", id+".jsonl"), time.Now().Add(-time.Duration(age)*time.Hour)
		text := make([]byte, 100)
		if id != "unmarked" {
			copy(text, boundedMark)
		}
		must(t, os.WriteFile(path, text, 0o600))
		must(t, os.Chtimes(path, changed, changed))
	}
	must(t, pruneSessions(home, 250))
	sessions, err := Sessions(home)
	must(t, err)
	var left []SessionID
	for _, session := range sessions {
		left = append(left, session.ID)
	}
	if want := []SessionID{"newest", "newer", "open", "unmarked"}; !slices.Equal(left, want) {
		t.Errorf("%v are left, want %v", left, want)
	}
	must(t, inUse.file.Close())
}
