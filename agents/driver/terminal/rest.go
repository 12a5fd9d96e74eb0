package terminal

import (
	"os"
	"slices"
	"time"

	"ggboss/agents"
	"ggboss/agents/evidence"
	"ggboss/agents/transcript"
	"ggboss/vt"
	"ggboss/vt/proc"
)

const (
	// longestWait is how long a stopped turn waits, with no hook heard, for anything at all.
	longestWait = 30 * time.Minute
	// briefWait is for a background command that may be a server.
	briefWait = 15 * time.Second
	// lateWord is how long a CLI may take to tell that a job has ended, or a subagent has begun.
	lateWord = 3 * time.Second
	// restPoll is needed since only a parent can wait for a process.
	restPoll = 250 * time.Millisecond

	subagentAtWork = "a subagent is still at work"
)

// unfinished is the work of a turn that may outlast the model's answer.
type unfinished struct {
	running []agents.Tool
	// unsure are the checks whose exit status will come from the transcript.
	unsure []agents.Tool
	jobs   []job
	// searchedTo is how long the transcript was when it was last searched for their ends.
	searchedTo int64
	// subagents are the transcripts of those that the CLI's own state leaves out.
	subagents   []string
	delegatedAt time.Time
	// awaited says, for the user, what keeps a resting CLI's turn open.
	awaited string
}

// job is a command that the agent has left running.
type job struct {
	Call, Command string
	PIDs          []int
	Wait          time.Duration
	// Told is set if the CLI may yet tell of its end, and go on with the turn.
	Told bool
	// Recorded is set if its end will be in the transcript.
	Recorded bool
	Gone     time.Time
}

// followJob takes the processes that a call has left behind, if it has put any in the background.
func (p *Pane) followJob(call agents.Tool) {
	wait := briefWait
	switch evidence.LeftRunning(call.Subject, call.Background) {
	case evidence.NothingThatEnds:
		return
	case evidence.ACheck:
		wait = longestWait
	case evidence.SomethingElse:
	}
	pids := proc.StartedBetween(p.Tree(), call.Began, call.Ended)
	if len(pids) > 0 || call.Background {
		told := call.Background && p.collar.Hooks.Results == transcript.Claude
		recorded := call.Background && p.collar.Transcript.ToolExit != ""
		p.turn.jobs = append(p.turn.jobs, job{Call: call.ID, Command: call.Subject, PIDs: pids, Wait: wait, Told: told, Recorded: recorded})
	}
}

// findJobs is for Codex 0.169, which leaves a slow command running and fires no hook for it.
func (p *Pane) findJobs() {
	t := &p.turn
	for i, call := range t.running {
		if !call.Shell || call.Background || p.collar.Transcript.ToolExit == "" {
			continue
		}
		call.Background, call.Ended = true, time.Now()
		// Calls that begin together may start their processes in any order.
		after := func(next agents.Tool) bool { return next.Shell && next.Began.Sub(call.Began) > lateWord }
		if next := slices.IndexFunc(t.running, after); next >= 0 {
			call.Ended = t.running[next].Began
		}
		t.running[i], t.searchedTo = call, 0
		p.reportEnd(call.ID, agents.Tool{Background: true, Ended: call.Began})
		p.followJob(call)
	}
}

// endJob takes the CLI's word that a background command has ended.
func (p *Pane) endJob(end agents.Tool) {
	t := &p.turn
	if i := slices.IndexFunc(t.jobs, func(j job) bool { return j.Call == end.ID }); i >= 0 {
		end.Output = evidence.Excerpt(t.jobs[i].Command, end.Output)
		t.jobs = slices.Delete(t.jobs, i, i+1)
		p.reportEnd(end.ID, end)
	}
}

// dropRecordedJobs forgets the jobs whose end is in the transcript, which the turn's end will read.
func (p *Pane) dropRecordedJobs() {
	t := &p.turn
	if !slices.ContainsFunc(t.jobs, func(j job) bool { return j.Recorded }) {
		return
	}
	info, err := os.Stat(t.conversation.Transcript)
	if err != nil || info.Size() == t.searchedTo {
		return
	}
	t.searchedTo = info.Size()
	ends := p.collar.Transcript.Read(t.conversation.Transcript, t.offset).Ends
	t.jobs = slices.DeleteFunc(t.jobs, func(j job) bool { return j.Recorded && ends[j.Call].Result != "" })
}

// holding reports whether the model has answered and its turn waits for work that it began.
func (p *Pane) holding() bool {
	t := &p.turn
	return t.ending != nil && t.ending.Outcome == agents.Completed && (p.witnesses.delegating || p.awaits(&clock{now: time.Now()}) != "")
}

// settled reports whether a stopped turn is over, and what it came to. keyed is set just after an interrupt key.
func (p *Pane) settled(c *clock, keyed bool) (ending agents.Ending, over bool) {
	t, signal := &p.turn, p.witnesses.signal()
	ending, t.awaited = *t.ending, ""
	// A short turn can pass with no sign of work, and a CLI may open a dialog of its own after one.
	quiet := signal.state == agents.Idle || signal.state == agents.Blocked && !p.witnesses.delegating && len(t.subagents) == 0
	resting := p.rested() || signal.state == "" || quiet && len(t.accepted) == 0 && c.passed(t.endingAt, lateRest)
	if resting {
		t.awaited = p.awaits(c)
	}
	cutShort := p.typist.interruptAt.After(t.endingAt) && (signal.word != "done" || t.awaited != "")
	switch {
	case p.witnesses.exit != "":
		return ending, true
	case ending.Outcome == agents.Errored:
		return ending, resting || (len(t.accepted) == 0 || p.witnesses.delegating) && c.passed(t.endingAt, lateRest)
	case cutShort, keyed && signal.witness == agents.ByTitle: // Gemini CLI 0.61 fires its stop hook on Esc too
		ending.Outcome = agents.Interrupted
		over = resting || p.witnesses.delegating && len(t.accepted) == 0 && c.passed(p.typist.interruptAt, lateHook) // a subagent outlives Esc
	default:
		over = resting && t.awaited == ""
	}
	return ending, over || signal.state != agents.Blocked && c.passed(t.heardAt, longestWait)
}

// awaits names some work that the turn began and that has not ended, or is "".
func (p *Pane) awaits(c *clock) string {
	const longest = 80
	t := &p.turn
	p.dropRecordedJobs()
	for i := range t.jobs {
		j := &t.jobs[i]
		j.PIDs = slices.DeleteFunc(j.PIDs, func(pid int) bool { return !proc.Alive(pid) })
		if len(j.PIDs) == 0 && j.Gone.IsZero() {
			j.Gone = c.now
		}
		runs := len(j.PIDs) > 0 && !c.passed(t.endingAt, j.Wait)
		if runs || len(j.PIDs) == 0 && (j.Told || j.Recorded) && !c.passed(j.Gone, lateWord) {
			c.passed(c.now, restPoll)
			return "waits for " + agents.Clip(vt.Plain(j.Command), longest)
		}
	}
	if !c.passed(t.delegatedAt, lateWord) || slices.ContainsFunc(t.subagents, transcript.InTurn) {
		c.passed(c.now, restPoll)
		return subagentAtWork
	}
	return ""
}
