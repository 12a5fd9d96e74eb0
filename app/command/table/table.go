// Package table lists every command, with where it can be given, what it needs and who may give it.
package table

import (
	"ggboss/app/command"
	"ggboss/app/command/agentcmd"
	"ggboss/app/command/completions"
	"ggboss/app/command/doctor"
	"ggboss/app/command/lanecmd"
	"ggboss/app/command/manual"
	"ggboss/app/command/reportcmd"
	"ggboss/app/command/runcmd"
	"ggboss/app/command/taskcmd"
	"ggboss/app/command/teamcmd"
	"ggboss/app/wire"
)

// entry is a row that is being declared.
type entry command.Row

// by limits who may give a row's command. Anyone else is refused with exit 3.
func (r entry) by(who command.Who) entry {
	r.Who = who
	return r
}

func row[T any, P interface {
	*T
	command.Command
}](name string, on command.Surface, needs command.Need, help string, aliases ...string) entry {
	return entry{Name: name, Aliases: aliases, Help: help, On: on, Needs: needs, New: func() command.Command { return P(new(T)) }}
}

func (r entry) repeats() entry {
	r.Repeats = true
	return r
}

func (r entry) startsRun() entry {
	r.StartsRun = true
	return r.repeats()
}

func (r entry) skipsUpdate() entry {
	r.SkipsUpdate = true
	return r
}

func (r entry) crosses() entry {
	r.Crosses = true
	return r
}

func (r entry) endsFrozen() entry {
	r.EndsFrozen = true
	return r
}

// opens is a slash command for the dialog of the same name.
func opens(name, help string, aliases ...string) entry {
	return entry{Name: name, Aliases: aliases, Help: help, On: command.Slash, Needs: command.Screen, New: func() command.Command { return &command.Opener{Dialog: name} }}
}

// starts is the boss's tool for a workflow.
func starts(name, workflow, help string) entry {
	return entry{Name: name, Help: help + " Returns at once.", On: command.BossTool, Needs: command.Team, New: func() command.Command { return &runcmd.StartFlow{Workflow: workflow} }}.startsRun()
}

// All returns the table.
func All() (table command.Table) {
	for _, declared := range entries() {
		table = append(table, command.Row(declared))
	}
	return table
}

func entries() []entry {
	const both = command.Shell | command.Slash
	return []entry{
		row[manual.Help]("help", command.Shell, command.Nothing, "List the commands, or explain one."),
		opens("help", "Show the keys and commands.", "?"),
		row[taskcmd.ModelBoss]("model-boss", both, command.TeamIfRunning, "Switch the boss's model.", "model", "m").by(command.UserOnly),
		row[taskcmd.ModelWorkers]("model-workers", both, command.TeamIfRunning, "Switch every worker's model.").by(command.UserOnly),
		opens("tasks", "Open the Tasks pane."),
		opens("inbox", "Open the inbox."),
		opens("link", "Choose the projects that get a worker."),
		opens("radio", "Pick a radio station, or Off."),
		row[taskcmd.Clear]("clear", command.Slash, command.Team, "Clear the chat and give the boss a new conversation."),
		row[teamcmd.ContinueHere]("continue", command.Slash, command.Screen, "Bring back your earlier team, in place of a new one that you have not used."),
		row[command.Quit]("quit", command.Slash, command.Screen, "Stop the team and exit. Asks first if anyone is working.", "q", "exit"),

		row[teamcmd.Start]("", command.Shell, command.NewTeam, "Start the boss and one worker per project, and attach.").by(command.Unconfined),
		row[teamcmd.Continue]("continue", command.Shell, command.NewTeam, "Bring back the newest session: the chat, the workers and their conversations.").by(command.Unconfined),
		row[taskcmd.Link]("link", command.Shell, command.Nothing, "Choose the projects that get a worker.").by(command.UserOnly),
		row[taskcmd.Tasks]("tasks", command.Shell, command.TeamIfRunning, "List the backlog.", "tasks list").repeats(),
		row[taskcmd.TasksAdd]("tasks add", both, command.TeamIfRunning, "Add a task.").by(command.Unconfined),
		row[taskcmd.TasksRun]("tasks run", both, command.NewTeam, "Dispatch one task, or set the whole backlog going.").by(command.Unconfined).skipsUpdate(),
		row[taskcmd.TasksReply]("tasks reply", both, command.TeamIfRunning, "Answer a blocked task, or comment on a lane's work. It then goes on.").by(command.UserOnly),
		row[taskcmd.TasksEdit]("tasks edit", both, command.TeamIfRunning, "Change a task.").by(command.UserOnly),
		row[taskcmd.TasksRemove]("tasks rm", both, command.TeamIfRunning, "Delete a task.").by(command.UserOnly),
		row[lanecmd.Lanes]("lanes", both, command.TeamIfRunning, "List the open lanes, with their stages and the conflicts that are foreseen.").repeats(),
		row[lanecmd.Diff]("diff", command.Shell, command.TeamIfRunning, "Print the whole change of a lane, a task or a run, also after it has ended.").repeats(),
		row[lanecmd.Land]("land", both, command.NewTeam, "Queue a lane or a run's result, to be checked on its base and land there as one commit.").by(command.UserOnly).repeats().skipsUpdate(),
		row[lanecmd.Discard]("discard", both, command.NewTeam, "Save a lane's work, and remove its agent, worktree and branch.").by(command.UserOnly).repeats().skipsUpdate(),
		row[teamcmd.Demo]("demo", command.Shell, command.NewTeam, "Play the workspace on scripted agents. Needs no CLI, login or network.").skipsUpdate(),
		row[teamcmd.Up]("up", command.Shell, command.NewTeam, "Start a team with a lead and no boss, and attach."),
		row[teamcmd.Attach]("attach", command.Shell, command.Team, "Open the workspace of a running team.").repeats(),
		row[teamcmd.Telegram]("telegram", command.Shell, command.Nothing, "Save the Telegram bot that serve is to use.").by(command.UserOnly),
		row[teamcmd.Serve]("serve", command.Shell, command.NewTeam, "Put the boss and the inbox on your phone, through Telegram, until this command is ended.").by(command.OutsidePanes).repeats(),
		row[teamcmd.AlertsTest]("alerts test", command.Shell, command.Nothing, "Send a test message to your push address and your Telegram bot.").by(command.UserOnly),
		row[teamcmd.Curfew]("curfew", both, command.Team, "Show or set a time at which every agent is told to wrap up. Only you or a lead may change it.").repeats(),
		row[teamcmd.Down]("down", command.Shell, command.TeamIfRunning, "Stop a team and delete its state and log.").by(command.Lead).repeats().endsFrozen(),
		row[teamcmd.Restart](wire.RestartCommand, command.Shell, command.Team, "Hand the running team to this binary. No agent stops.").by(command.UserOnly).repeats(),
		row[teamcmd.Server]("info", both, command.Team, "Show the version of the team's server, and what it uses.").repeats(),
		row[teamcmd.Teams]("teams", both, command.Nothing, "List the teams."),

		row[runcmd.Pair]("pair", both, command.NewTeam, "Have one agent code while another reviews, and pauses it when it objects. Outside git, open a panel.").startsRun(),
		row[runcmd.Panel]("panel", both, command.NewTeam, "Put each message to several agents, and get one checked answer.", "-i", "--interactive").startsRun(),
		row[runcmd.Oneshot]("oneshot", both, command.NewTeam, "Have several agents do one task, and put the best on a merge branch.").startsRun(),

		row[runcmd.Fuse]("run", both, command.NewTeam, "Have several models plan, code and review one change, and keep the best by its tests.", "fusion", "fuse").startsRun(),
		row[runcmd.RunApply]("run apply", both, command.Nothing, "Merge the result of a run of any kind into your checkout.", "fusion apply").by(command.UserOnly),
		row[runcmd.RunDiff]("run diff", both, command.Nothing, "Print the diff of a run's result.", "fusion diff"),
		row[runcmd.RunPR]("run pr", both, command.Nothing, "Push a run's result, and open a pull request.", "fusion pr").by(command.UserOnly),
		row[runcmd.Clean]("clean", both, command.Nothing, "Remove the worktrees of ended runs and dropped agents, and their merged branches.", "run clean", "fusion clean").by(command.UserOnly),
		row[runcmd.SavedList]("saved", both, command.Nothing, "List the work that was put aside before anything could destroy it.", "saved list"),
		row[runcmd.SavedRestore]("saved restore", both, command.Nothing, "Put saved files back in your checkout, after saving what they replace.").by(command.UserOnly),
		row[runcmd.SavedDrop]("saved drop", both, command.Nothing, "Delete one entry of saved work for good.").by(command.UserOnly),
		row[runcmd.Agents]("agents", both, command.Nothing, "List the rosters and presets of a run."),
		row[runcmd.Setup]("setup", command.Shell, command.Nothing, "Write a .env for the keys that a run needs."),
		row[runcmd.RunConfig]("run-config", command.Shell, command.Nothing, "Write the default pangloss.config.json."),
		row[runcmd.Sessions]("sessions", command.Shell, command.Nothing, "List the saved sessions of every kind.", "sessions list"),
		row[runcmd.SessionsShow]("sessions show", command.Shell, command.Nothing, "Print a session's transcript."),
		row[runcmd.SessionsStats]("sessions stats", command.Shell, command.Nothing, "Count a session's turns, agent runs and merges."),
		row[runcmd.SessionsSearch]("sessions search", command.Shell, command.Nothing, "Find the sessions that hold some text."),
		row[runcmd.SessionsExport]("sessions export", command.Shell, command.Nothing, "Write a session's transcript as Markdown."),
		row[runcmd.SessionsDelete]("sessions delete", command.Shell, command.Nothing, "Delete a session. Its branches stay.").by(command.UserOnly),
		row[runcmd.SessionsPrune]("sessions prune", command.Shell, command.Nothing, "Delete this repository's sessions that are older than some age.").by(command.UserOnly),
		row[runcmd.Init]("init", command.Shell, command.Nothing, "Write this repository's .gitgang/config.json."),
		row[doctor.Doctor]("doctor", command.Shell, command.Nothing, "Check the CLIs, their logins and your files, with a fix for each fault."),
		row[completions.Completions]("completions", command.Shell, command.Nothing, "Print the completion script for bash, zsh or fish."),

		row[agentcmd.Hitch]("hitch", both, command.NewTeam, "Start an agent, or any program, in a new pane.").skipsUpdate(),
		row[agentcmd.Send]("send", both, command.Team, "Send an agent a message, and print its receipt.").repeats().crosses(),
		row[agentcmd.Queue]("queue", both, command.Team, "List the messages that are still held here.").repeats(),
		row[agentcmd.Cancel]("cancel", both, command.Team, "Withdraw a held message."),
		row[agentcmd.Keys]("keys", both, command.Team, "Type raw keys into a pane, with no receipt."),
		row[agentcmd.Wait]("wait", command.Shell, command.Team, "Wait until an agent is in a state.").repeats().crosses(),
		row[agentcmd.Interrupt]("interrupt", both, command.Team, "Stop an agent's turn."),
		row[agentcmd.Suspend]("suspend", both, command.Team, "Stop an agent's whole process tree.").by(command.Starter).repeats(),
		row[agentcmd.Resume]("resume", both, command.Team, "Continue a suspended, limited or ended agent.").by(command.Starter),
		row[agentcmd.Answer]("answer", both, command.Team, "Pick one of the choices of an agent's open question.").by(command.OutsidePanes),
		row[agentcmd.InboxAnswer]("inbox answer", both, command.Team, "Answer one item of the inbox.").by(command.OutsidePanes),
		row[agentcmd.Switch]("switch", both, command.Team, "Move one agent, with its work, to another model or CLI.").by(command.UserOnly).repeats(),
		row[agentcmd.Login]("login", both, command.Team, "Open the login of an agent's CLI in a pop-up. The default is the boss's.").by(command.UserOnly),
		row[agentcmd.Compact]("compact", both, command.Team, "Compact an agent's conversation, at its next idle."),
		row[agentcmd.Drop]("drop", both, command.Team, "Stop an agent and all that it started, and close its pane.").by(command.Starter),

		row[agentcmd.Rename]("rename", both, command.Team, "Give an agent or a pane another name. It keeps running.").by(command.Starter),
		row[agentcmd.Whoami]("whoami", command.Shell, command.Team, "Print the name, number, CLI, conversation and team of the pane that this runs in.").repeats(),
		row[agentcmd.Adopt]("adopt", command.Shell, command.Nothing, "Explain how a CLI that you start by hand becomes an agent."),
		row[agentcmd.Roster]("roster", both, command.Team, "List the agents.").repeats().crosses(),
		row[agentcmd.Inbox]("inbox", command.Shell, command.Team, "List all that waits for you, oldest first.", "inbox list").repeats(),
		row[reportcmd.Request]("report", both, command.TeamIfRunning, "Tell what has landed, what waits and why, what has failed, and what each agent has used.").repeats(),
		row[agentcmd.Status]("status", both, command.Team, "Show one agent's state.").repeats().crosses(),
		row[agentcmd.Capture]("capture", command.Shell, command.Team, "Print a pane's screen or history.").repeats(),
		row[agentcmd.Search]("search", command.Shell, command.Team, "Find text in every pane's screen and history.").repeats(),
		row[agentcmd.Context]("context", both, command.Team, "Show how full an agent's context is.").repeats(),
		row[agentcmd.Tick]("tick", both, command.Team, "Make one recovery pass: look at every agent, and try held messages again.").repeats(),
		row[agentcmd.Log]("log", command.Shell, command.Nothing, "Print the team's events, as JSON lines."),
		row[agentcmd.Replay]("replay", command.Shell, command.Nothing, "Print the roster that a log ends in. Needs no server."),
		row[runcmd.ReadEvidence]("evidence", command.Shell, command.Nothing, "List the checks in an agent's transcript, each as passed, failed or unknown."),
		row[teamcmd.Config]("config", both, command.Nothing, "Show each setting, with its source."),
		row[runcmd.Consents]("consent", both, command.Nothing, "List what you have allowed in each repository.", "consent list"),
		row[runcmd.ConsentForget]("consent forget", both, command.Nothing, "Withdraw your answers for a repository, so that you are asked again.").by(command.UserOnly),
		row[teamcmd.Alias]("alias", command.Shell, command.Nothing, "Link this binary as gg, gitgang, gang and pangloss."),
		row[runcmd.Models]("models", command.Shell, command.Nothing, "List a CLI's models, or OpenRouter's."),
		row[doctor.CollarList]("collar list", both, command.Nothing, "List the agent CLIs that ggboss knows.", "collars"),
		row[doctor.CollarCheck]("collar check", command.Shell, command.Nothing, "Try a collar against its CLI, in a private team."),
		row[teamcmd.Update]("update", command.Shell, command.Nothing, "Install the newest release now.").by(command.UserOnly),
		row[teamcmd.Version]("version", both, command.Nothing, "Print the version.", "--version"),

		row[command.Detach]("detach", command.Slash, command.Screen, "Leave the workspace. The team runs on."),
		row[command.Focus]("focus", command.Slash, command.Screen, "Move the focus."),
		row[command.Toggle]("toggle", command.Key, command.Screen, "Change the layout."),
		row[command.Open]("open", command.Key, command.Screen, "Open a dialog."),
		row[command.ChatKey]("chat", command.Key, command.Screen, "Act in the boss's editor."),
		row[command.ScrollKey]("scroll", command.Key, command.Screen, "Scroll, search or copy in the focused pane."),
		row[command.InboxKey]("in-inbox", command.Key, command.Screen, "Act in the inbox."),
		row[command.TasksKey]("in-tasks", command.Key, command.Screen, "Act in the tasks."),
		row[command.DiffKey]("in-diff", command.Key, command.Screen, "Act in a diff."),
		row[command.PaneSplit]("pane split", command.Key, command.Screen, "Open a shell next to the focused pane, in its folder."),
		row[command.PanePopup]("pane popup", command.Key, command.Screen, "Show or hide a pop-up shell."),
		row[command.PaneResize]("pane resize", command.Key, command.Screen, "Move a border of the focused pane."),
		row[command.PaneSwap]("pane swap", command.Key, command.Screen, "Swap the focused pane with another."),
		row[command.TabKey]("tab", command.Key, command.Screen, "Go to another tab, give the focused pane its own, or undo all arranging."),
		row[command.CopyAnswer]("copy-answer", command.Slash, command.Screen, "Copy the focused agent's last answer."),
		row[command.Redraw]("redraw", command.Key, command.Screen, "Draw the whole screen again."),
		row[command.Background]("background", command.Key, command.Screen, "Suspend this client, as Ctrl+Z does any program."),

		row[taskcmd.ListWorkers]("list_workers", command.BossTool, command.Team, "List every worker, with its state and folder.").repeats(),
		row[taskcmd.PromptWorker]("prompt_worker", command.BossTool, command.Team, "Give a worker a message. Returns at once with a receipt; an event follows when the worker's turn ends. A busy worker gets it when it is idle.").repeats(),
		row[taskcmd.WorkerStatus]("get_worker_status", command.BossTool, command.Team, "Show one worker's state.").repeats(),
		row[taskcmd.WorkerSummary]("get_worker_summary", command.BossTool, command.Team, "Show a worker's last finished turn: its status, tool calls and answer.").repeats(),
		row[taskcmd.WorkerActivity]("get_worker_activity", command.BossTool, command.Team, "Show what a worker is doing in mid-turn: how long, which tools, and the end of its screen.").repeats(),
		row[taskcmd.CancelWorker]("cancel_worker", command.BossTool, command.Team, "Stop a worker's turn. Its conversation stays."),
		row[taskcmd.ResetWorker]("reset_worker", command.BossTool, command.Team, "Stop a worker, discard its conversation and start it afresh."),
		row[taskcmd.AddTask]("add_task", command.BossTool, command.Team, "Add a task to the backlog. It does not start until it is dispatched."),
		row[taskcmd.ListTasks]("list_tasks", command.BossTool, command.Team, "List the backlog.").repeats(),
		row[taskcmd.ListLanes]("list_lanes", command.BossTool, command.Team, "List the open lanes, with their stages and the conflicts that are foreseen.").repeats(),
		row[lanecmd.LaneDiff]("get_lane_diff", command.BossTool, command.Team, "Show the start of a lane's whole change, also after it has landed.").repeats(),
		row[taskcmd.UpdateTask]("update_task", command.BossTool, command.Team, "Change a task's status or notes.").repeats(),
		row[taskcmd.DispatchPending]("dispatch_pending", command.BossTool, command.Team, "Start the next pending task of each project, and as many lane tasks as it has room for. The rest then follow by themselves.").repeats(),
		starts("start_pair", "pair", "Have one model code in the project's checkout while another reviews."),
		starts("start_panel", "panel", "Put one question to several models, and have their answers checked against the code."),
		starts("start_oneshot", "oneshot", "Have several models do one task in worktrees, and put the best on a merge branch."),
		starts("start_fusion", "run", "Have several models plan, code and review one change over rounds, judged by the project's tests."),
		row[agentcmd.SendMessage]("send_message", command.AgentTool, command.Team, "Send another agent of the team a message. Returns a receipt; any answer comes later, as a message.").repeats().crosses(),
		row[agentcmd.StartAgent]("start_agent", command.AgentTool, command.Team, "Start another agent in a pane of its own, and give it a job. Use it only if your role is lead, or the user asks."),
		row[agentcmd.StopAgent]("stop_agent", command.AgentTool, command.Team, "Stop an agent that you have started, and close its pane.").by(command.Starter),
		row[agentcmd.Roster]("list_agents", command.AgentTool, command.Team, "List the agents of the team, with their states.").repeats().crosses(),
	}
}
