package workspace

import (
	"cmp"
	"fmt"
	"strings"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/git"
	"ggboss/panes"
	"ggboss/panes/paint"
	"ggboss/panes/roster"
)

// arrange brings the layout up to date with the team and the view. It runs after
// each change of view too, so that the very next key lands right.
func (w *Workspace) arrange() {
	w.settings, w.team, w.dirty = w.shared.settings.Load(), w.shared.team.State(), true
	w.waiting = w.shared.waiting(w.team)
	if w.theme = w.settings.Theme; w.isLight && len(w.settings.Config.Theme) == 0 {
		w.theme = paint.Alucard()
	}
	w.theme.Depth = w.depth
	w.members = panes.Team{Members: w.listMembers(), RosterRows: w.remote.size.Rows}
	w.followRenamings()
	w.keepFocus()
	w.works = w.readWorks()
	if w.taskCounts, w.taskRows = w.upcoming(); w.taskCounts != "" {
		w.members.TaskRows = 1 + len(w.taskRows)
	}
	if w.layout = panes.Arrange(w.remote.size, w.view, w.members); w.layout.Roster.H > 0 {
		w.rows = w.roster().Rows(w.layout.Roster.W, w.layout.Roster.H-1)
		w.members.RosterRows = len(w.rows)
		w.layout = panes.Arrange(w.remote.size, w.view, w.members)
	}
	w.showBodies()
	w.shared.markSeen(w.team.Agent(w.view.Focus))
	w.tellFocus()
}

func (w *Workspace) listMembers() (members []panes.Member) {
	for _, agent := range w.team.Agents {
		m := panes.Member{Name: agent.Name, Crew: agent.Run, Small: agent.Headless}
		switch host := w.hostOf(agent); {
		case agent.Kind == agents.BossKind:
			m.Role = panes.Head
		case agent.Kind == agents.RunKind:
			m.Role, m.Crew = panes.Head, agent.Name
		case agent.Floats:
			m.Role = panes.Popup
		case host != nil && host.Kind == agents.RunKind:
			m.Crew = host.Name
		case host != nil:
			m.Beside, m.Crew = host.Name, host.Run
		}
		members = append(members, m)
	}
	for _, m := range []panes.Member{{Name: tasksPane, Role: panes.Alone}, {Name: diffPane, Role: panes.Full}} {
		if w.tools[m.Name] != nil {
			members = append(members, m)
		}
	}
	return members
}

// hostOf is the agent that a pane stays beside: the one that it was opened from or, for a program, the one whose folder it runs in.
func (w *Workspace) hostOf(pane *agents.Agent) (host *agents.Agent) {
	if host = w.team.Agent(pane.Beside); host != nil || !pane.IsProgram() || pane.Run != "" {
		return host
	}
	for _, agent := range w.team.Agents {
		isInside := strings.HasPrefix(pane.Place()+"/", agent.Place()+"/")
		isAgent := agent.Collar != "" && agent.Kind != agents.BossKind && agent.Run == ""
		if isAgent && isInside && (host == nil || len(agent.Dir) > len(host.Dir)) {
			host = agent
		}
	}
	return host
}

func (w *Workspace) exists(name agents.Name) bool { return w.members.Member(name).Name != "" }

func (w *Workspace) followRenamings() {
	for _, agent := range w.team.Agents {
		if agent.Formerly != "" && !w.exists(agent.Formerly) {
			w.view = w.view.Renamed(agent.Formerly, agent.Name)
		}
	}
}

// keepFocus moves the focus only off a pane that is gone.
func (w *Workspace) keepFocus() {
	for _, agent := range w.team.Agents { // or onto the editor that the user has just asked a workflow for
		if agent.Run != "" && agent.Run == w.view.Focus && agent.IsProgram() && agent.Launch != w.editing {
			w.previous, w.view.Focus, w.editing = w.view.Focus, agent.Name, agent.Launch
		}
	}
	if !w.exists(w.view.Focus) {
		w.view.Focus = w.fallback()
	}
	isPopup := w.members.Member(w.view.Focus).Role == panes.Popup
	if !isPopup {
		w.view.Under = w.view.Focus
	}
	if focused := w.team.Agent(w.view.Focus); focused != nil && !hasEditor(focused) && !isPopup {
		w.view.Staged = w.view.Focus
	}
	if w.team.Agent(w.scope) == nil {
		w.scope = ""
	}
}

// fallback is where the focus goes when its pane is gone: back where it came from, or else to the first pane that is of use.
func (w *Workspace) fallback() (name agents.Name) {
	for _, earlier := range []agents.Name{w.view.Under, w.previous} {
		if w.exists(earlier) && w.members.Member(earlier).Role != panes.Popup {
			return earlier
		}
	}
	for _, agent := range w.team.Agents {
		first := w.team.Agent(name)
		// A boss with no CLI behind it is no place to start.
		if first == nil || first.Kind == agents.BossKind && first.State == agents.Failed && agent.State == agents.Running && !w.layout.Single {
			name = agent.Name
		}
	}
	return name
}

// readWorks finds what each agent is at.
func (w *Workspace) readWorks() map[agents.Name]roster.Work {
	works, branches, tasks := map[agents.Name]roster.Work{}, map[string]string{}, w.tasks()
	for _, agent := range w.team.Agents {
		if agent.Collar == "" || agent.Kind == agents.BossKind || agent.Run != "" {
			continue
		}
		if _, known := branches[agent.Dir]; !known && agent.Host == "" {
			branches[agent.Dir] = git.BranchAt(agent.Dir)
		}
		work := roster.Work{Branch: cmp.Or(agent.Branch, branches[agent.Place()])}
		if task := w.taskOf(agent, tasks); task != nil && !task.Status.Finished() {
			work.Task = task.Title
		}
		if agent.IsProjectWorker() {
			work.Progress = progressOf(agent.ProjectName(), tasks)
		} else if agent.Turn != nil && len(agent.Turn.Tools) > 0 {
			work.Progress = fmt.Sprintf("step %d", len(agent.Turn.Tools))
		}
		works[agent.Name] = work
	}
	return works
}

func progressOf(project agents.Name, tasks backlog.List) string {
	all, done := 0, 0
	for i := range tasks {
		if tasks[i].Project != project || tasks[i].Status == backlog.Skipped {
			continue
		}
		if all++; tasks[i].Status == backlog.Done {
			done++
		}
	}
	if all == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d done", done, all)
}

// taskOf is the task that an agent works on or has worked on last, or nil.
func (w *Workspace) taskOf(agent *agents.Agent, tasks backlog.List) *backlog.Task {
	id := cmp.Or(agent.Turn.Cause().Task, agent.Last.Cause().Task)
	if running := w.shared.host.Scheduler(); running != nil && agent.Lane != "" {
		l, _ := running.Book().Get(agent.Lane)
		id = l.Task
	}
	if at := tasks.Index(id); id != "" && at >= 0 {
		return &tasks[at]
	}
	return nil
}
