package command

import "ggboss/app/wire"

func row[T any, P interface {
	*T
	Command
}](name string, on Surface, needs Need, help string, aliases ...string) Row {
	return Row{Name: name, Aliases: aliases, Help: help, On: on, Needs: needs, New: func() Command { return P(new(T)) }}
}

func (r Row) repeats() Row {
	r.Repeats = true
	return r
}

func (r Row) startsRun() Row {
	r.StartsRun = true
	return r.repeats()
}

func (r Row) skipsUpdate() Row {
	r.SkipsUpdate = true
	return r
}

func (r Row) crosses() Row {
	r.Crosses = true
	return r
}

func (r Row) endsFrozen() Row {
	r.EndsFrozen = true
	return r
}

// opens is a slash command for the dialog of the same name.
func opens(name, help string, aliases ...string) Row {
	return Row{Name: name, Aliases: aliases, Help: help, On: Slash, Needs: Screen, New: func() Command { return &opener{name} }}
}

// starts is the boss's tool for a workflow.
func starts(name, workflow, help string) Row {
	return Row{Name: name, Help: help + " Returns at once.", On: BossTool, Needs: Team, New: func() Command { return &StartFlow{workflow: workflow} }}.startsRun()
}

// Table lists every command. Help, the / menu, MCP schemas and the reference are made from it.
func Table() []Row {
	const both = Shell | Slash
	return []Row{
		row[Help]("help", Shell, Nothing, "List the commands, or explain one."),
		opens("help", "Show the keys and commands.", "?"),
		row[ModelBoss]("model-boss", both, TeamIfRunning, "Switch the boss's model.", "model", "m").by(UserOnly),
		row[ModelWorkers]("model-workers", both, TeamIfRunning, "Switch every worker's model.").by(UserOnly),
		opens("tasks", "Open the Tasks pane."),
		opens("inbox", "Open the inbox."),
		opens("link", "Choose the projects that get a worker."),
		opens("radio", "Pick a radio station, or Off."),
		row[Clear]("clear", Slash, Team, "Clear the chat and give the boss a new conversation."),
		row[ContinueHere]("continue", Slash, Screen, "Bring back your earlier team, in place of a new one that you have not used."),
		row[Quit]("quit", Slash, Screen, "Stop the team and exit. Asks first if anyone is working.", "q", "exit"),

		row[Start]("", Shell, NewTeam, "Start the boss and one worker per project, and attach.").by(Unconfined),
		row[Continue]("continue", Shell, NewTeam, "Bring back the newest session: the chat, the workers and their conversations.").by(Unconfined),
		row[Link]("link", Shell, Nothing, "Choose the projects that get a worker.").by(UserOnly),
		row[Tasks]("tasks", Shell, TeamIfRunning, "List the backlog.", "tasks list").repeats(),
		row[TasksAdd]("tasks add", both, TeamIfRunning, "Add a task.").by(Unconfined),
		row[TasksRun]("tasks run", both, NewTeam, "Dispatch one task, or set the whole backlog going.").by(Unconfined).skipsUpdate(),
		row[TasksReply]("tasks reply", both, Team, "Answer a blocked task, which then goes on.").by(UserOnly),
		row[TasksEdit]("tasks edit", both, TeamIfRunning, "Change a task.").by(UserOnly),
		row[TasksRemove]("tasks rm", both, TeamIfRunning, "Delete a task.").by(UserOnly),
		row[Demo]("demo", Shell, NewTeam, "Play the workspace on scripted agents. Needs no CLI, login or network.").skipsUpdate(),
		row[Up]("up", Shell, NewTeam, "Start a team with a lead and no boss, and attach."),
		row[Attach]("attach", Shell, Team, "Open the workspace of a running team.").repeats(),
		row[Down]("down", Shell, TeamIfRunning, "Stop a team and delete its state and log.").by(Lead).repeats().endsFrozen(),
		row[Restart](wire.RestartCommand, Shell, Team, "Hand the running team to this binary. No agent stops.").by(UserOnly).repeats(),
		row[Server]("info", both, Team, "Show the version of the team's server, and what it uses.").repeats(),
		row[Teams]("teams", both, Nothing, "List the teams."),

		row[Pair]("pair", both, NewTeam, "Have one agent code while another reviews, and pauses it when it objects. Outside git, open a panel.").startsRun(),
		row[Panel]("panel", both, NewTeam, "Put each message to several agents, and get one checked answer.", "-i", "--interactive").startsRun(),
		row[Oneshot]("oneshot", both, NewTeam, "Have several agents do one task, and put the best on a merge branch.").startsRun(),

		row[Fuse]("run", both, NewTeam, "Have several models plan, code and review one change, and keep the best by its tests.", "fusion", "fuse").startsRun(),
		row[RunApply]("run apply", both, Nothing, "Merge the result of a run of any kind into your checkout.", "fusion apply").by(UserOnly),
		row[RunDiff]("run diff", both, Nothing, "Print the diff of a run's result.", "fusion diff"),
		row[RunPR]("run pr", both, Nothing, "Push a run's result, and open a pull request.", "fusion pr").by(UserOnly),
		row[Clean]("clean", both, Nothing, "Remove the worktrees of ended runs and dropped agents, and their merged branches.", "run clean", "fusion clean").by(UserOnly),
		row[SavedList]("saved", both, Nothing, "List the work that was put aside before anything could destroy it.", "saved list"),
		row[SavedRestore]("saved restore", both, Nothing, "Put saved files back in your checkout, after saving what they replace.").by(UserOnly),
		row[SavedDrop]("saved drop", both, Nothing, "Delete one entry of saved work for good.").by(UserOnly),
		row[Agents]("agents", both, Nothing, "List the rosters and presets of a run."),
		row[Setup]("setup", Shell, Nothing, "Write a .env for the keys that a run needs."),
		row[RunConfig]("run-config", Shell, Nothing, "Write the default pangloss.config.json."),
		row[Sessions]("sessions", Shell, Nothing, "List the saved sessions of every kind.", "sessions list"),
		row[SessionsShow]("sessions show", Shell, Nothing, "Print a session's transcript."),
		row[SessionsStats]("sessions stats", Shell, Nothing, "Count a session's turns, agent runs and merges."),
		row[SessionsSearch]("sessions search", Shell, Nothing, "Find the sessions that hold some text."),
		row[SessionsExport]("sessions export", Shell, Nothing, "Write a session's transcript as Markdown."),
		row[SessionsDelete]("sessions delete", Shell, Nothing, "Delete a session. Its branches stay.").by(UserOnly),
		row[SessionsPrune]("sessions prune", Shell, Nothing, "Delete this repository's sessions that are older than some age.").by(UserOnly),
		row[Init]("init", Shell, Nothing, "Write this repository's .gitgang/config.json."),
		row[Doctor]("doctor", Shell, Nothing, "Check the CLIs, their logins and your files, with a fix for each fault."),
		row[Completions]("completions", Shell, Nothing, "Print the completion script for bash, zsh or fish."),

		row[Hitch]("hitch", both, NewTeam, "Start an agent, or any program, in a new pane.").skipsUpdate(),
		row[Send]("send", both, Team, "Send an agent a message, and print its receipt.").repeats().crosses(),
		row[Queue]("queue", both, Team, "List the messages that are still held here.").repeats(),
		row[Cancel]("cancel", both, Team, "Withdraw a held message."),
		row[Keys]("keys", both, Team, "Type raw keys into a pane, with no receipt."),
		row[Wait]("wait", Shell, Team, "Wait until an agent is in a state.").repeats().crosses(),
		row[Interrupt]("interrupt", both, Team, "Stop an agent's turn."),
		row[Suspend]("suspend", both, Team, "Stop an agent's whole process tree.").by(Starter).repeats(),
		row[Resume]("resume", both, Team, "Continue a suspended, limited or ended agent.").by(Starter),
		row[Answer]("answer", both, Team, "Pick one of the choices of an agent's open question.").by(OutsidePanes),
		row[InboxAnswer]("inbox answer", both, Team, "Answer one item of the inbox.").by(OutsidePanes),
		row[Compact]("compact", both, Team, "Compact an agent's conversation, at its next idle."),
		row[Drop]("drop", both, Team, "Stop an agent and all that it started, and close its pane.").by(Starter),

		row[Roster]("roster", both, Team, "List the agents.").repeats().crosses(),
		row[Inbox]("inbox", Shell, Team, "List all that waits for you, oldest first.", "inbox list").repeats(),
		row[Status]("status", both, Team, "Show one agent's state.").repeats().crosses(),
		row[Capture]("capture", Shell, Team, "Print a pane's screen or history.").repeats(),
		row[Search]("search", Shell, Team, "Find text in every pane's screen and history.").repeats(),
		row[Context]("context", both, Team, "Show how full an agent's context is.").repeats(),
		row[Tick]("tick", both, Team, "Make one recovery pass: look at every agent, and try held messages again.").repeats(),
		row[Log]("log", Shell, Nothing, "Print the team's events, as JSON lines."),
		row[Replay]("replay", Shell, Nothing, "Print the roster that a log ends in. Needs no server."),
		row[ReadEvidence]("evidence", Shell, Nothing, "List the checks in an agent's transcript, each as passed, failed or unknown."),
		row[Config]("config", both, Nothing, "Show each setting, with its source."),
		row[Consents]("consent", both, Nothing, "List what you have allowed in each repository.", "consent list"),
		row[ConsentForget]("consent forget", both, Nothing, "Withdraw your answers for a repository, so that you are asked again.").by(UserOnly),
		row[Alias]("alias", Shell, Nothing, "Link this binary as gg, gang and pangloss."),
		row[Models]("models", Shell, Nothing, "List a CLI's models, or OpenRouter's."),
		row[CollarList]("collar list", both, Nothing, "List the agent CLIs that ggboss knows."),
		row[CollarCheck]("collar check", Shell, Nothing, "Try a collar against its CLI, in a private team."),
		row[Update]("update", Shell, Nothing, "Install the newest release now.").by(UserOnly),
		row[Version]("version", both, Nothing, "Print the version.", "--version"),

		row[Detach]("detach", Slash, Screen, "Leave the workspace. The team runs on."),
		row[Focus]("focus", Slash, Screen, "Move the focus."),
		row[Toggle]("toggle", Key, Screen, "Change the layout."),
		row[Open]("open", Key, Screen, "Open a dialog."),
		row[ChatKey]("chat", Key, Screen, "Act in the boss's editor."),
		row[ScrollKey]("scroll", Key, Screen, "Scroll, search or copy in the focused pane."),
		row[CopyAnswer]("copy-answer", Slash, Screen, "Copy the focused agent's last answer."),
		row[Redraw]("redraw", Key, Screen, "Draw the whole screen again."),
		row[Background]("background", Key, Screen, "Suspend this client, as Ctrl+Z does any program."),

		row[ListWorkers]("list_workers", BossTool, Team, "List every worker, with its state and folder.").repeats(),
		row[PromptWorker]("prompt_worker", BossTool, Team, "Give a worker a message. Returns at once with a receipt; an event follows when the worker's turn ends. A busy worker gets it when it is idle.").repeats(),
		row[WorkerStatus]("get_worker_status", BossTool, Team, "Show one worker's state.").repeats(),
		row[WorkerSummary]("get_worker_summary", BossTool, Team, "Show a worker's last finished turn: its status, tool calls and answer.").repeats(),
		row[WorkerActivity]("get_worker_activity", BossTool, Team, "Show what a worker is doing in mid-turn: how long, which tools, and the end of its screen.").repeats(),
		row[CancelWorker]("cancel_worker", BossTool, Team, "Stop a worker's turn. Its conversation stays."),
		row[ResetWorker]("reset_worker", BossTool, Team, "Stop a worker, discard its conversation and start it afresh."),
		row[AddTask]("add_task", BossTool, Team, "Add a task to the backlog. It does not start until it is dispatched."),
		row[ListTasks]("list_tasks", BossTool, Team, "List the backlog.").repeats(),
		row[UpdateTask]("update_task", BossTool, Team, "Change a task's status or notes.").repeats(),
		row[DispatchPending]("dispatch_pending", BossTool, Team, "Start the next pending task of each project. The rest then follow by themselves.").repeats(),
		starts("start_pair", "pair", "Have one model code in the project's checkout while another reviews."),
		starts("start_panel", "panel", "Put one question to several models, and have their answers checked against the code."),
		starts("start_oneshot", "oneshot", "Have several models do one task in worktrees, and put the best on a merge branch."),
		starts("start_fusion", "run", "Have several models plan, code and review one change over rounds, judged by the project's tests."),
		row[SendMessage]("send_message", AgentTool, Team, "Send another agent of the team a message. Returns a receipt; any answer comes later, as a message.").repeats().crosses(),
		row[Roster]("list_agents", AgentTool, Team, "List the agents of the team, with their states.").repeats().crosses(),
	}
}
