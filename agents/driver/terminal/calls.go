package terminal

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/evidence"
)

func (p *Pane) beginCall(tool agents.Tool) {
	t := &p.turn
	t.tools++
	tool.ID, tool.Began = cmp.Or(tool.ID, "call-"+strconv.Itoa(t.tools)), time.Now()
	t.running = append(t.running, tool)
	p.host.Report(agents.Event{Type: agents.ToolStarted, Tool: &tool})
}

// endCall reports whether the call is one of this turn's.
func (p *Pane) endCall(end agents.Tool) bool {
	t := &p.turn
	i := slices.IndexFunc(t.running, func(began agents.Tool) bool {
		return began.ID == end.ID || end.ID == "" && began.Name == end.Name && began.Subject == end.Subject
	})
	if i < 0 {
		return false
	}
	end.Ended = time.Now()
	call := t.running[i].With(end)
	t.running = slices.Delete(t.running, i, i+1)
	p.reportEnd(call.ID, end)
	if call.Result == agents.ToolFinished && evidence.MayCheck(call.Subject) {
		t.unsure = append(t.unsure, agents.Tool{ID: call.ID, Subject: call.Subject})
	}
	if slices.Contains(p.collar.Hooks.Delegates, call.Name) {
		t.delegatedAt = call.Began
	}
	if call.Shell {
		p.followJob(call)
	}
	return true
}

// reportEnd leaves out what the call's start has told.
func (p *Pane) reportEnd(id string, end agents.Tool) {
	tool := agents.Tool{ID: id}.With(end)
	p.host.Report(agents.Event{Type: agents.ToolEnded, Tool: &tool})
}

// reportEnds gives commands the exit status that only a transcript has.
func (p *Pane) reportEnds(record collar.Record) {
	calls := slices.Concat(p.turn.unsure, p.turn.running)
	for _, id := range slices.Sorted(maps.Keys(record.Ends)) {
		end, command := record.Ends[id], ""
		if i := slices.IndexFunc(calls, func(call agents.Tool) bool { return call.ID == id }); i >= 0 {
			command = calls[i].Subject
		}
		end.Output = evidence.Excerpt(command, end.Output)
		p.reportEnd(id, end)
	}
}
