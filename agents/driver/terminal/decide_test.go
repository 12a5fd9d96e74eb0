package terminal

import (
	"testing"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/config"
	"ggboss/vt"
)

func TestASlowStartIsNoQuestion(t *testing.T) {
	claude, err := collar.Set{Home: config.Home(t.TempDir())}.Get("claude")
	if err != nil {
		t.Fatal(err)
	}
	now := time.Now()
	for _, test := range []struct {
		what, screen   string
		age, stillness time.Duration
		want           agents.State
	}{
		{"a blank screen", "", 2 * time.Minute, 2 * time.Minute, agents.Booting},
		{"a screen that is being drawn", "Loading", 2 * time.Minute, time.Second, agents.Booting},
		{"a screen that stands still", "Press a key", 2 * time.Minute, time.Minute, agents.Unknown},
		{"a start that never ends", "", 6 * time.Minute, time.Second, agents.Unknown},
	} {
		p := &Pane{collar: claude, witnesses: witnesses{launched: now.Add(-test.age), drawnAt: now.Add(-test.stillness)}}
		terminal := vt.New(vt.Size{Cols: 40, Rows: 5}, vt.Options{})
		terminal.Feed([]byte(test.screen))
		terminal.Snapshot(&p.frame)
		if got := p.decide(&clock{now: now}).State; got != test.want {
			t.Errorf("%s reads as %s, want %s", test.what, got, test.want)
		}
	}
}
