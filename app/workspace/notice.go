package workspace

import (
	"fmt"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/panes/dialog"
	"ggboss/panes/paint"
	"ggboss/vt"
)

const noticeTime = 5 * time.Second

// notice is a passing word on the bottom line.
type notice struct {
	text  string
	color vt.Color
	until time.Time
}

// say shows text on the bottom line, or on a page if it needs more room.
func (w *Workspace) say(title, text string, color vt.Color) {
	text, w.dirty = strings.TrimSpace(text), true
	fits := !strings.Contains(text, "\n") && len(paint.Line{}.Add(text, vt.Style{})) < w.remote.size.Cols
	if !fits && title != "" && w.dialog == nil {
		w.dialog = dialog.NewPage(title, text)
	} else if text != "" {
		w.notice = notice{text, color, time.Now().Add(noticeTime)}
	}
}

func (w *Workspace) tell(format string, args ...any) {
	w.say("", fmt.Sprintf(format, args...), w.theme.Yellow)
}

func (w *Workspace) complain(err error) {
	if err != nil {
		w.say("", err.Error(), w.theme.Red)
	}
}

// welcome says what has happened since a client last left.
func (w *Workspace) welcome(since time.Time) {
	var finished, asking, failed int
	for _, agent := range w.team.Agents {
		switch {
		case agent.Kind == agents.BossKind || agent.Since.Before(since):
		case agent.State == agents.Blocked:
			asking++
		case agent.State == agents.Failed || agent.State == agents.Idle && agent.Last != nil && agent.Last.Outcome == agents.Errored:
			failed++
		case agent.State == agents.Idle && agent.Last != nil:
			finished++
		}
	}
	if !since.IsZero() && finished+asking+failed > 0 {
		w.tell("While you were away: %d finished, %d asking, %d failed.", finished, asking, failed)
	}
}
