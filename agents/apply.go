package agents

import (
	"cmp"
	"slices"
)

// maxTools bounds the calls remembered of one turn. The log has all of them.
const maxTools = 500

// Team is the whole state at one moment. It is a value: Apply leaves it as it
// is, so any goroutine may keep one.
type Team struct {
	// Agents is in order of number.
	Agents []*Agent
	Pace   Pace
}

// Agent returns the agent of that name, or nil.
func (t Team) Agent(name Name) *Agent {
	if i := t.index(name); i >= 0 {
		return t.Agents[i]
	}
	return nil
}

func (t Team) index(name Name) int {
	return slices.IndexFunc(t.Agents, func(a *Agent) bool { return a.Name == name })
}

// Blank reports whether the team is as it was started: none of its own agents has had a message or a turn,
// and it runs no program and no workflow.
func (t Team) Blank() bool {
	return !slices.ContainsFunc(t.Agents, func(a *Agent) bool {
		used := a.Prompted || a.Last != nil || len(a.Inbox) > 0 || a.IsProgram() || a.IsUnfinishedRun()
		return used && a.ComesBack()
	})
}

// Workers returns the projects' own workers.
func (t Team) Workers() []*Agent {
	return slices.DeleteFunc(slices.Clone(t.Agents), func(a *Agent) bool { return !a.IsProjectWorker() })
}

// Needy returns the agents that need the user, longest waiting first.
func (t Team) Needy() []*Agent {
	needy := slices.DeleteFunc(slices.Clone(t.Agents), func(a *Agent) bool { return !a.State.NeedsUser() })
	slices.SortStableFunc(needy, func(a, b *Agent) int { return a.Since.Compare(b.Since) })
	return needy
}

// Apply returns the state after an event. It has no effects, so replaying a log
// repeats none, and it skips an event that it does not know or cannot place.
func Apply(t Team, e Event) Team {
	i := t.index(e.Agent)
	switch {
	case e.Type == TeamStarted:
		return Team{}
	case e.Type == TeamState:
		return Team{Agents: slices.DeleteFunc(slices.Clone(e.Agents), func(a *Agent) bool { return a == nil }), Pace: e.Pace}
	case e.Type == PaceSet:
		t.Pace = e.Pace.Over(t.Pace)
		return t
	case e.Type == AgentHitched && e.Spec != nil && i < 0:
		return t.with(&Agent{Spec: *e.Spec, Reading: starting(), Since: e.At}, e.Number)
	case e.Type == AgentRenamed && i < 0:
		return t.renamed(Name(e.Source), e.Agent)
	case i < 0:
		return t
	case e.Type == AgentDropped:
		return Team{Agents: slices.Delete(slices.Clone(t.Agents), i, i+1), Pace: t.Pace}
	}
	changed := *t.Agents[i]
	changed.applyLife(e)
	changed.keepEarlier(t.Agents[i])
	changed.Mirrored = cmp.Or(e.Mirrors, changed.Mirrored)
	changed.applyTurn(e)
	changed.applyMessage(e)
	t.Agents = slices.Clone(t.Agents)
	t.Agents[i] = &changed
	return t
}

func (t Team) renamed(old, name Name) Team {
	t.Agents = slices.Clone(t.Agents)
	for i, was := range t.Agents {
		a := *was
		if a.Name == old {
			a.Folder, a.Formerly = cmp.Or(a.Folder, string(old)), old
		}
		for _, named := range []*Name{&a.Name, &a.StartedBy, &a.Beside} {
			if *named == old && old != "" {
				*named = name
			}
		}
		t.Agents[i] = &a
	}
	return t
}

func starting() Reading { return Reading{State: Booting, Witness: ByProcess, Evidence: "starting"} }

// with adds an agent under the lowest free number that is at least the one asked for.
func (t Team) with(a *Agent, asked int) Team {
	at := 0
	if a.Kind != BossKind {
		for a.Number = max(asked, 1); at < len(t.Agents) && t.Agents[at].Number <= a.Number; at++ {
			a.Number = max(a.Number, t.Agents[at].Number+1)
		}
	}
	t.Agents = slices.Insert(slices.Clone(t.Agents), at, a)
	return t
}

// keepEarlier notes the transcript of a conversation that an event has replaced.
func (a *Agent) keepEarlier(was *Agent) {
	const most = 50
	if a.Conversation.ID != was.Conversation.ID {
		all := was.Transcripts()
		a.Earlier = all[max(len(all)-most, 0):]
	}
}

func (a *Agent) applyLife(e Event) {
	switch {
	case e.Type == AgentChanged && e.Spec != nil:
		if e.Spec.Collar != a.Collar { // one CLI cannot resume another's conversation
			a.TakesOver = a.TakesOver || a.Prompted
			a.Conversation, a.Prompted, a.Usage = Conversation{}, false, Usage{}
		}
		a.Spec = *e.Spec
	case e.Type == AgentLaunched:
		a.Launch, a.PID, a.Reading, a.Since, a.Turn, a.Mirrored = e.Launch, 0, starting(), e.At, nil, 0
		if e.Fresh {
			a.Conversation, a.Prompted, a.Usage, a.HadYolo = Conversation{}, false, Usage{}, false
		}
	case e.Type == AgentSpawned:
		a.PID = e.PID
	case e.Type == StateChanged && e.Reading != nil:
		if e.Reading.State != a.State {
			a.Since, a.Advice = e.At, Advice{}
		}
		a.Reading = *e.Reading
	case e.Type == ConversationKnown && e.Conversation != nil:
		if e.Conversation.ID != a.Conversation.ID {
			a.Prompted, a.Usage = e.Prompted || a.Turn != nil, Usage{}
		}
		a.Conversation = *e.Conversation
	case e.Type == UsageRead && e.Usage != nil:
		a.Usage = *e.Usage
	case e.Type == LoopCapped || e.Type == TurnStarted:
		a.Capped = e.Type == LoopCapped
	case e.Type == Advised && e.Advice != nil:
		a.Advice = *e.Advice
	case e.Type == WorkSaved:
		a.Saved = e.Source
	case e.Type == WorkVanished:
		a.Vanished = e.Reason
	case e.Type == CompactionFailed:
		a.Compaction = "failed: " + e.Reason
	case e.Type == Compacted:
		a.Compaction, a.Usage.Tokens, a.Inbox = "completed", 0, slices.Clone(a.Inbox)
		if i := slices.IndexFunc(a.Inbox, func(m Message) bool { return m.ID == e.ID }); i >= 0 {
			a.Inbox[i].Compact, a.Inbox[i].Receipt = false, Queued // its note is an ordinary message now
		}
	}
}

func (a *Agent) applyTurn(e Event) {
	switch {
	case e.Type == TurnStarted:
		a.Turn, a.Prompted = &Turn{Number: 1, Started: e.At, Active: e.At}, true
		a.TakesOver = false
		if a.Last != nil {
			a.Turn.Number = a.Last.Number + 1
		}
	case a.Turn == nil:
	case (e.Type == ToolStarted || e.Type == ToolEnded) && e.Tool != nil:
		a.Turn = a.Turn.withTool(*e.Tool)
		a.Turn.Active = e.At
	case e.Type == TurnEnded && e.Ending != nil:
		last := *a.Turn
		last.Ended, last.Ending = e.At, *e.Ending
		a.Turn, a.Last = nil, &last
		if a.Refusals++; !last.IsRefusedResume() {
			a.Refusals = 0
		}
	}
}

func (t Turn) withTool(tool Tool) *Turn {
	t.Tools = slices.Clone(t.Tools[max(len(t.Tools)-maxTools, 0):])
	if i := slices.IndexFunc(t.Tools, func(known Tool) bool { return known.ID == tool.ID }); i >= 0 {
		t.Tools[i] = t.Tools[i].With(tool)
	} else if tool.Name != "" {
		t.Tools = append(t.Tools, tool)
	}
	return &t
}

func (a *Agent) applyMessage(e Event) {
	if e.Type == MessageQueued && e.Message != nil {
		m, at := *e.Message, len(a.Inbox)
		for m.Receipt = Queued; at > 0 && a.Inbox[at-1].Priority > m.Priority; {
			at--
		}
		if a.Inbox = slices.Insert(slices.Clone(a.Inbox), at, m); m.Compact {
			a.Compaction = CompactionQueued
		}
		return
	}
	receipt, gives := e.Receipt()
	if !gives {
		return
	}
	i := slices.IndexFunc(a.Inbox, func(m Message) bool { return m.ID == e.ID })
	if i < 0 {
		return
	}
	a.Inbox = slices.Clone(a.Inbox)
	a.Inbox[i].Receipt = receipt
	if receipt == Delivered && a.Turn != nil {
		turn := *a.Turn
		turn.Messages = append(slices.Clone(turn.Messages), a.Inbox[i])
		a.Turn = &turn
	}
	if receipt == Delivered || receipt == Cancelled {
		a.Inbox = slices.Delete(a.Inbox, i, i+1)
	}
	if receipt == Queued {
		a.Hold, a.HeldByState = e.Reason, e.ByState
	} else if receipt == Typing || a.Queued() == 0 {
		a.Hold, a.HeldByState = "", false
	}
}
