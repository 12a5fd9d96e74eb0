package workspace

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/app/command"
	"ggboss/app/command/reportcmd"
	"ggboss/panes/dialog"
	"ggboss/panes/paint"
	"ggboss/vt"
)

const noticeTime = 5 * time.Second

// notice is a passing word on the bottom line.
type notice struct {
	text    string
	isError bool
	until   time.Time
}

// say shows text on the bottom line, or on a page if it needs more room.
func (w *Workspace) say(title, text string, isError bool) {
	text, w.dirty = strings.TrimSpace(text), true
	fits := !strings.Contains(text, "\n") && len(paint.Line{}.Add(text, vt.Style{})) < w.remote.size.Cols
	switch {
	case title == "report" && !isError:
		w.dialog = reportPage("Report", text)
	case !fits && title != "" && w.dialog == nil:
		w.dialog = dialog.NewPage(title, text)
	case text != "":
		w.notice = notice{text, isError, time.Now().Add(noticeTime)}
	}
}

func (w *Workspace) tell(format string, args ...any) {
	w.say("", fmt.Sprintf(format, args...), false)
}

func (w *Workspace) complain(err error) {
	if err != nil {
		w.say("", err.Error(), true)
	}
}

// welcome says what has happened since a client last left. If tasks or runs have moved on, the report follows.
func (w *Workspace) welcome(since time.Time) {
	if since.IsZero() {
		return
	}
	finished := 0
	for _, agent := range w.team.Agents {
		isNews := agent.Kind != agents.BossKind && agent.State == agents.Idle && agent.Since.After(since)
		if isNews && agent.Last != nil && agent.Last.Outcome == agents.Completed && !slices.Contains(attention.Agents(w.waiting), agent.Name) {
			finished++
		}
	}
	if needy := len(attention.Urgent(w.waiting)); finished+needy > 0 {
		news := command.When(finished > 0, fmt.Sprintf(" %d finished.", finished))
		w.tell("While you were away:%s%s", news, command.When(needy > 0, fmt.Sprintf(" %d waiting for you; %s shows them.", needy, w.chord("open inbox"))))
	}
	call := w.call
	w.shared.team.Go("gathering the report", func(context.Context) {
		report, err := reportcmd.Gather(&call, since)
		w.locked(func() {
			if isUntouched := !w.input.hasTyped && w.dialog == nil; err == nil && report.HasNews() && isUntouched {
				w.dialog, w.notice, w.dirty = reportPage("While you were away", report.Text()), notice{}, true
			}
		})
	})
}

// reportPage colours the report's marks.
func reportPage(title, text string) *dialog.Page {
	const widest = 110
	return &dialog.Page{Title: title, Lines: func(t paint.Theme, width int) (lines []paint.Line) {
		for line := range strings.SplitSeq(vt.PlainLines(text), "\n") {
			words := strings.TrimLeft(line, " ")
			mark, _, _ := strings.Cut(words, " ")
			color := map[string]vt.Color{"✓": t.Green, "?": t.Yellow, "✗": t.Red, "*": t.Cyan}[mark]
			margin := paint.Line{}.Fill(len(line)-len(words), ' ', t.Text())
			rows := paint.Paragraphs(words, t.In(cmp.Or(color, t.Foreground)), min(width, widest)-len(margin))
			lines = append(lines, paint.Lines(paint.Indent(rows, margin, margin))...)
		}
		return lines
	}}
}
