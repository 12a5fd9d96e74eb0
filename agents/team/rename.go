package team

import (
	"cmp"
	"slices"

	"ggboss/agents"
)

// Rename gives an agent another name. Its program, its launch, its files and its messages stay as they are.
func (t *Team) Rename(old, name agents.Name) error {
	t.renaming.Lock()
	defer t.renaming.Unlock()
	m, _, err := t.member(old)
	if err == nil {
		err = canRename(t.State().Agent(old))
	}
	if err != nil {
		return err
	}
	t.mu.Lock()
	dismiss := m.dismissCourier
	t.mu.Unlock()
	if dismiss == nil {
		return agents.Refuse("%s is being started; try again in a moment", old)
	}
	dismiss()
	defer t.startCourier(m)
	m.life.Lock()
	defer m.life.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.members[old] != m {
		return unknown(old)
	}
	if err := t.roomFor(agents.Spec{Name: name}); err != nil {
		return err
	}
	// The keeper has it under both names until the log has the new one.
	var memory memberMemory
	t.agentSlot(old).Recall(&memory)
	t.agentSlot(name).Remember(memory)
	if err := t.record(agents.Event{Type: agents.AgentRenamed, Agent: name, Source: string(old)}); err != nil {
		t.agentSlot(name).Drop()
		return err
	}
	t.agentSlot(old).Drop()
	delete(t.members, old)
	m.hitch.Name, t.members[name] = name, m
	for _, ticket := range t.tickets {
		if ticket.to == old {
			ticket.to = name
		}
	}
	t.armWatchdog(t.state.Agent(name))
	return nil
}

func canRename(agent *agents.Agent) error {
	switch {
	case agent == nil:
		return agents.Refuse("it has been dropped")
	case agent.Kind != "" || agent.Lane != "" || agent.Run != "":
		return agents.Refuse("%s cannot be renamed: it is named after its project, lane or run, and its tasks are filed under that name", agent.Name)
	case agent.Host != "" || agent.Guest:
		return agents.Refuse("%s cannot be renamed: it is known by that name on another machine", agent.Name)
	case slices.ContainsFunc(agent.Inbox, func(m agents.Message) bool { return m.Receipt == agents.Typing }):
		return agents.Refuse("a message is being typed into %s; try again in a moment", agent.Name)
	}
	return nil
}

// folder has the files that ggboss makes for an agent's CLI.
func (t *Team) folder(spec agents.Spec) string {
	return t.Place.Path("agents", cmp.Or(spec.Folder, string(spec.Name)))
}

// freeFolder keeps a new agent out of the folder of one that once had its name. It is called under the team's lock.
func (t *Team) freeFolder(spec *agents.Spec) {
	if slices.ContainsFunc(t.state.Agents, func(other *agents.Agent) bool { return t.folder(other.Spec) == t.folder(*spec) }) {
		spec.Folder = string(spec.Name) + "+" + agents.NewID()
	}
}

func (t *Team) nameOf(m *member) agents.Name {
	t.mu.Lock()
	defer t.mu.Unlock()
	return m.hitch.Name
}
