package terminal

import (
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/vt"
)

const maxChildren = 256

// signal is a state that the CLI announced in its output.
type signal struct {
	state   agents.State // empty until one is heard
	witness agents.Witness
	word    string // the CLI's own: done, error, or the title
	kind    string // what a blocked CLI waits for
	message string
	at      time.Time
}

// witnesses is the latest from each source of knowledge about a pane.
type witnesses struct {
	launched  time.Time
	drawnAt   time.Time
	exit      string
	exitCause agents.Cause
	stopped   bool
	ready     bool
	passed    []collar.Milestone

	status, title signal
	// children are the CLI's background jobs. They keep its status at working.
	children map[string]bool
	// delegating is set when a turn has ended with a subagent still at work.
	delegating bool

	composer bool
	// composerSince is when the composer last came or went.
	composerSince time.Time
	draft         string
	// emptyAt is when the composer was last seen empty, and doubted whether its draft has been repainted since.
	emptyAt time.Time
	doubted bool
	// dialog is the rule that the screen matches while it has no composer.
	dialog      *collar.Rule
	dismissedAt time.Time
	// messageWaits is set from when the courier asks for the composer until that is there.
	messageWaits bool

	// asked is the call that the latest permission hook named, until it is answered.
	asked   *agents.Tool
	askings int

	still stillness

	compacting  bool
	compactions int
}

// stillness is how long the watchdog has seen no sign of life in a turn.
type stillness struct {
	looks  int
	time   time.Duration
	wedged bool
}

func (w *witnesses) pass(milestone collar.Milestone) {
	if !w.ready {
		w.passed = append(w.passed, milestone)
	}
}

// hear takes a notice, and reports whether it changes a state.
func (w *witnesses) hear(pane *collar.Pane, notice vt.Notice, now time.Time) bool {
	if notice.Kind == vt.StatusNotice {
		return pane.Status && w.hearStatus(pane, notice.Text, now)
	}
	rule, known := collar.FirstMatch(pane.Titles, notice.Text)
	if !known || rule.State == w.title.state {
		return false
	}
	w.title = signal{state: rule.State, witness: agents.ByTitle, word: strings.Join(strings.Fields(notice.Text), " "), at: now}
	return true
}

// hearStatus reads OSC 7501: key=value pairs between colons.
func (w *witnesses) hearStatus(pane *collar.Pane, report string, now time.Time) bool {
	fields := map[string]string{}
	for pair := range strings.SplitSeq(report, ":") {
		key, value, _ := strings.Cut(pair, "=")
		fields[key] = value
	}
	word := fields["state"]
	if id := fields["id"]; id != "" {
		if delete(w.children, id); word == "working" && len(w.children) < maxChildren {
			if w.children == nil {
				w.children = map[string]bool{}
			}
			w.children[id] = true
		}
		return true
	}
	state, known := map[string]agents.State{
		"idle": agents.Idle, "done": agents.Idle, "error": agents.Idle, "working": agents.Working, "blocked": agents.Blocked,
	}[word]
	if known {
		message, _ := base64.StdEncoding.DecodeString(fields["msg"])
		if state == agents.Working && len(w.children) > 0 && pane.Resting.Matches(string(message)) {
			state, word = agents.Idle, "done" // a dev server left running is no reason to hold messages
		}
		w.status = signal{state, agents.ByStatus, word, fields["kind"], vt.Plain(string(message)), now}
	}
	return known
}

// signal is the better of the two in-band witnesses.
func (w *witnesses) signal() signal {
	switch {
	case w.status.state != "":
		return w.status
	case w.title.state == agents.Blocked && w.composer:
		// Gemini CLI 0.61 also says Action Required of a quiet shell command.
		working := w.title
		working.state = agents.Working
		return working
	}
	return w.title
}

// readScreen finds the composer. Dialog text counts only where there is none, so
// nothing that an agent writes in an answer can change its state.
func (w *witnesses) readScreen(pane *collar.Pane, frame *vt.Frame, c *clock) {
	draft, found := pane.Composer.Find(frame)
	found = found && frame.Modes.BracketedPaste
	if found != w.composer || w.composerSince.IsZero() {
		w.composer, w.composerSince = found, c.now
	}
	if rule, known := collar.FirstMatch(pane.Footers, footer(frame)); known && rule.State != w.title.state && (found || rule.State != agents.Idle) {
		if w.title.state == agents.Blocked {
			w.askings++
		}
		w.title = signal{state: rule.State, witness: agents.ByScreen, word: "the footer of " + string(rule.State), at: c.now}
	}
	if w.draft, w.dialog = draft, nil; !found {
		if rule, matched := collar.FirstMatch(pane.Screens, flowed(frame)); matched {
			w.dialog = &rule
		}
		return
	}
	// Codex 0.169 paints its composer before its start-up dialogs, so where a
	// CLI announces states, the first announcement is what ends its boot.
	const silentBoot = 5 * time.Second
	announced := w.status.state != "" || !pane.Status && (w.title.state != "" || len(pane.Titles) == 0)
	w.ready = w.ready || announced && (pane.Awaits == "" || slices.Contains(w.passed, pane.Awaits)) || c.passed(w.composerSince, silentBoot)
}

// footer is the last rows that have any text.
func footer(frame *vt.Frame) string {
	const rows = 2
	var last []string
	for _, row := range slices.Backward(frame.Rows) {
		if text := strings.Trim(row.String(), frameRunes); text != "" {
			if last = append(last, text); len(last) == rows {
				break
			}
		}
	}
	return strings.Join(last, "\n")
}

// flowed is the screen as one line, so that a phrase matches at any width.
func flowed(frame *vt.Frame) string { return strings.Join(strings.Fields(screenText(frame)), " ") }

func screenText(frame *vt.Frame) string {
	var text strings.Builder
	for _, row := range frame.Rows {
		text.WriteString(row.String() + "\n")
	}
	return text.String()
}
