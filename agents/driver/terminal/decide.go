package terminal

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/driver"
	"ggboss/vt"
)

const (
	// redrawTime is how long a composer may be missing while its CLI redraws.
	redrawTime = 250 * time.Millisecond
	// blipTime is how long a CLI may say that it works before anything was asked of it. Codex does, while it starts its MCP servers.
	blipTime = 2 * time.Second
	// A CLI that is not ready needs a look once its screen has stood still for bootTime, or after slowBoot whatever it shows.
	slowBoot = 5 * time.Minute
	bootTime = 30 * time.Second
)

// decide weighs the witnesses, the surest first.
func (p *Pane) decide(c *clock) agents.Reading {
	w := &p.witnesses
	switch {
	case w.exit != "" && p.collar != nil && !w.ready:
		return agents.Reading{State: agents.Failed, Witness: agents.ByProcess, Evidence: w.exit + " before it was ready", Detail: cmp.Or(lastWords(&p.frame), w.exit)}
	case w.exit != "":
		return agents.Reading{State: agents.Exited, Witness: agents.ByProcess, Evidence: w.exit, Detail: w.exit, Cause: w.exitCause}
	case w.stopped:
		return driver.Suspended()
	case p.collar == nil:
		return agents.Reading{State: agents.Running, Witness: agents.ByProcess, Evidence: "a plain program, with no collar to read it by"}
	case !p.collar.Pane.Composer.Known():
		return agents.Reading{State: agents.Unknown, Witness: agents.ByScreen, Evidence: "its collar describes no composer", Detail: "ggboss cannot read this CLI, so type in its pane"}
	}
	if reading, waits := p.waiting(c); waits {
		return reading
	}
	signal := w.signal()
	switch {
	case !w.ready && (c.passed(w.launched, slowBoot) || flowed(&p.frame) != "" && c.passed(cmp.Or(w.drawnAt, w.launched), bootTime)):
		return agents.Reading{State: agents.Unknown, Witness: agents.ByScreen, Evidence: "no composer has appeared", Detail: "no input box yet; look at its pane"}
	case !w.ready && c.passed(w.launched, bootTime):
		return agents.Reading{State: agents.Booting, Witness: agents.ByProcess, Evidence: "starting", Detail: "slow to start"}
	case !w.ready:
		return agents.Reading{State: agents.Booting, Witness: agents.ByProcess, Evidence: "starting"}
	case p.turn.awaited != "":
		return agents.Reading{State: agents.Working, Witness: agents.ByProcess, Evidence: "it has answered, and its work goes on", Detail: p.turn.awaited}
	case w.still.wedged && (p.turn.open || signal.state == agents.Working):
		evidence := fmt.Sprintf("no output and no hook for %s, over %d looks", w.still.time.Round(time.Second), w.still.looks)
		return agents.Reading{State: agents.Wedged, Witness: agents.ByWatchdog, Evidence: evidence, Detail: "its screen stands still"}
	case w.compacting:
		return agents.Reading{State: agents.Working, Witness: agents.ByHook, Evidence: "no compaction has been confirmed yet", Detail: "compacting"}
	case signal.state == agents.Working && (!p.turn.open || p.turn.ending != nil) && w.delegating:
		return signal.reading(agents.Working, subagentAtWork)
	case signal.state == agents.Working && p.isUntouched() && !c.passed(signal.at, blipTime):
		return signal.reading(agents.Idle, "")
	case signal.state == agents.Working:
		return signal.reading(agents.Working, "")
	case p.turn.open:
		return agents.Reading{State: agents.Working, Witness: agents.ByHook, Evidence: "a turn has begun and not ended"}
	case !w.composer && c.passed(w.composerSince, redrawTime):
		return agents.Reading{State: agents.Unknown, Witness: agents.ByScreen, Evidence: "no composer is on screen", Detail: "a menu or dialog is open"}
	case p.turn.limit != nil:
		return *p.turn.limit
	case signal.state == "":
		return agents.Reading{State: agents.Idle, Witness: agents.ByScreen, Evidence: "the composer is shown and no turn is open", Detail: p.turn.failure}
	}
	return signal.reading(agents.Idle, p.turn.failure)
}

func (p *Pane) isUntouched() bool {
	return !p.turn.open && p.typist.last.ID == "" && p.typist.userAt.IsZero()
}

// waiting returns the reading of an agent that waits for a person.
func (p *Pane) waiting(c *clock) (agents.Reading, bool) {
	w := &p.witnesses
	signal := w.signal()
	var reading agents.Reading
	switch {
	case w.dialog != nil && w.dialog.State == agents.Limited && p.turn.limit != nil:
		return *p.turn.limit, true
	case p.turn.limit != nil && p.turn.limit.State == agents.Limited && signal.state == agents.Blocked && !c.passed(signal.at, redrawTime):
		return *p.turn.limit, true // the limit's own menu is announced before it is drawn
	case signal.state == agents.Blocked && signal.kind == "auth":
		reading = signal.reading(agents.Blocked, cmp.Or(signal.message, "asks you to log in"))
		reading.Cause = agents.LoggedOut
		return reading, true
	case signal.state == agents.Blocked && (w.dialog == nil || w.dialog.State != agents.Limited && (w.ready || signal.witness != agents.ByScreen)):
		reading = signal.reading(agents.Blocked, cmp.Or(signal.message, askedAbout(w.asked), "asks a question"))
	case w.dialog != nil && (!w.ready || c.passed(w.composerSince, redrawTime)):
		reading = agents.Reading{State: w.dialog.State, Witness: agents.ByScreen, Evidence: "shows " + w.dialog.Match.Last(flowed(&p.frame)), Detail: w.dialog.Says}
		return reading, true // trust and login screens are answered in the pane alone
	case w.asked != nil && !w.composer && signal.state == "":
		reading = agents.Reading{State: agents.Blocked, Witness: agents.ByHook, Evidence: "permission was requested", Detail: askedAbout(w.asked)}
	default:
		return reading, false
	}
	if !w.composer {
		reading.Question = readQuestion(&p.frame, w.asked, w.askings, p.collar.Pane.Choices)
	}
	return reading, true
}

func (s signal) reading(state agents.State, detail string) agents.Reading {
	word := s.word
	if s.witness == agents.ByTitle { // spinners and folder names would make every look a change
		word = "the " + string(s.state) + " mark"
	}
	return agents.Reading{State: state, Witness: s.witness, Evidence: strings.TrimSpace(word + " " + s.kind), Detail: detail}
}

func askedAbout(tool *agents.Tool) string {
	if tool == nil || tool.Subject == "" {
		return ""
	}
	return "approve: " + vt.Plain(tool.Subject)
}

// lastWords is the end of what a program printed, which is usually its complaint.
func lastWords(frame *vt.Frame) string {
	const most = 300
	words := []rune(flowed(frame))
	return string(words[max(len(words)-most, 0):])
}
