package keymap

import "strings"

// DefaultPrefix is the one key that an agent's pane does not get.
const DefaultPrefix = "C-b"

// Place is where a binding holds. Its name is that of its table in config.toml.
type Place string

// The places.
const (
	AfterPrefix Place = "after_prefix"
	Anywhere    Place = "anywhere"
	InBoss      Place = "boss"
	InScroll    Place = "scroll"
	InInbox     Place = "inbox"
	InTasks     Place = "tasks"
	InDiff      Place = "diff"
)

// Places lists every place with its heading in help.
func Places() []PlaceInfo {
	return []PlaceInfo{
		{AfterPrefix, "After the prefix"},
		{Anywhere, "Anywhere, with no prefix"},
		{InBoss, "In the boss chat"},
		{InScroll, "While scrolling"},
		{InInbox, "In the inbox"},
		{InTasks, "In the tasks"},
		{InDiff, "In a diff"},
	}
}

// PlaceInfo describes a place.
type PlaceInfo struct {
	Place   Place
	Heading string
}

type defaultBinding struct {
	place               Place
	keys, command, help string
}

func defaults() []defaultBinding {
	bindings := []defaultBinding{
		{AfterPrefix, "o", "focus --needy", "next that needs you"},
		{AfterPrefix, "i", "open inbox", "inbox: all that waits for you"},
		{AfterPrefix, "0", "focus boss", "boss"},
		{AfterPrefix, "t", "open tasks", "tasks"},
		{AfterPrefix, "v", "open diff", "review this agent's changes"},
		{AfterPrefix, "R", "open report", "report: what landed, waits and failed"},
		{AfterPrefix, "L", "land .", "land this lane or run"},
		{AfterPrefix, "g", "open goto", "go to an agent by name"},
		{AfterPrefix, "n", "focus --step next", "next agent"},
		{AfterPrefix, "p", "focus --step previous", "previous agent"},
		{AfterPrefix, ";", "focus --step last", "last agent"},
		{AfterPrefix, "%", "pane split", "a shell beside this pane"},
		{AfterPrefix, `"`, "pane split --below", "a shell below this pane"},
		{AfterPrefix, "P", "pane popup", "show or hide a pop-up shell"},
		{AfterPrefix, "{", "pane swap previous", "swap with the previous or next pane"},
		{AfterPrefix, "}", "pane swap next", "swap with the previous or next pane"},
		{AfterPrefix, ".", "open bring", "bring another pane beside this one"},
		{AfterPrefix, "!", "tab new", "give this pane a tab of its own"},
		{AfterPrefix, "Tab", "tab next", "next or previous tab"},
		{AfterPrefix, "S-Tab", "tab previous", "next or previous tab"},
		{AfterPrefix, "w", "open tabs", "list the tabs"},
		{AfterPrefix, ",", "open rename-tab", "name this tab"},
		{AfterPrefix, "E", "tab reset", "let all panes arrange themselves again"},
		{AfterPrefix, "z", "toggle zoom", "zoom"},
		{AfterPrefix, "Space", "toggle layout", "all agents, or one at a time"},
		{AfterPrefix, "b", "toggle column", "hide or show the left column"},
		{AfterPrefix, "[", "scroll start", "scroll, search, copy"},
		{AfterPrefix, "e", "open history", "open this pane's history in your editor"},
		{AfterPrefix, "/", "open search", "search every pane"},
		{AfterPrefix, "y", "copy-answer", "copy the last answer"},
		{AfterPrefix, "m", "open message", "message one agent or several"},
		{AfterPrefix, "f", "open forward", "forward the selection or the last answer"},
		{AfterPrefix, "k", "open interrupt", "interrupt an agent, with a reason"},
		{AfterPrefix, "c", "open new", "new lane, agent or shell"},
		{AfterPrefix, "x", "open drop", "drop, after asking"},
		{AfterPrefix, "s", "suspend .", "suspend"},
		{AfterPrefix, "r", "resume .", "resume a suspended or ended agent"},
		{AfterPrefix, ":", "open command", "any command"},
		{AfterPrefix, "C-l", "redraw", "redraw the screen"},
		{AfterPrefix, "C-z", "background", "suspend this client"},
		{AfterPrefix, "d", "detach", "detach"},
		{AfterPrefix, "?", "help", "help"},

		{InBoss, "Enter", "chat send", "send"},
		{InBoss, "S-Enter C-j M-Enter", "chat newline", "new line"},
		{InBoss, "Tab", "chat scope", "next scope; completes in the / menu"},
		{InBoss, "S-Tab", "chat thinking", "thinking on or off"},
		{InBoss, "Esc", "chat escape", "close the menu, or interrupt the boss"},
		{InBoss, "C-t", "open tasks", "tasks"},
		{InBoss, "Up", "chat earlier", "earlier prompt"},
		{InBoss, "Down", "chat later", "later prompt"},
		{InBoss, "PageUp", "chat page-up", "scroll the chat"},
		{InBoss, "PageDown", "chat page-down", "scroll the chat"},
		{InBoss, "C-c", "chat cancel", "clear the draft; twice exits"},

		{InScroll, "k Up", "scroll up", "move"},
		{InScroll, "j Down", "scroll down", "move"},
		{InScroll, "h Left", "scroll left", "move"},
		{InScroll, "l Right", "scroll right", "move"},
		{InScroll, "w", "scroll word", "next or previous word"},
		{InScroll, "b", "scroll word-back", "next or previous word"},
		{InScroll, "0 Home", "scroll line-start", "start or end of the line"},
		{InScroll, "$ End", "scroll line-end", "start or end of the line"},
		{InScroll, "PageUp C-u", "scroll page-up", "page up or down"},
		{InScroll, "PageDown C-d", "scroll page-down", "page up or down"},
		{InScroll, "g", "scroll top", "top or bottom"},
		{InScroll, "G", "scroll bottom", "top or bottom"},
		{InScroll, "/ ?", "scroll search", "search, upward"},
		{InScroll, "n", "scroll match", "next or previous match"},
		{InScroll, "N", "scroll match-back", "next or previous match"},
		{InScroll, "v Space", "scroll select", "start or drop a selection"},
		{InScroll, "V", "scroll select-line", "select whole lines"},
		{InScroll, "y Enter", "scroll copy", "copy and leave"},
		{InScroll, "q Esc C-c", "scroll leave", "leave"},

		{InInbox, "k Up C-p", "in-inbox up", "previous or next item"},
		{InInbox, "j Down C-n", "in-inbox down", "previous or next item"},
		{InInbox, "PageUp", "in-inbox page-up", "scroll a long item"},
		{InInbox, "PageDown", "in-inbox page-down", "scroll a long item"},
		{InInbox, "a", "in-inbox write", "answer in words"},
		{InInbox, "v", "in-inbox diff", "review its changes"},
		{InInbox, "r", "in-inbox resume", "resume an agent that is limited or has stopped"},
		{InInbox, "Enter", "in-inbox go", "go to its pane"},
		{InInbox, "Esc q C-c", "in-inbox close", "close"},

		{InTasks, "Enter", "in-tasks run", "run this task, or show a finished one"},
		{InTasks, "r", "in-tasks run-all", "run all"},
		{InTasks, "a", "in-tasks add", "add"},
		{InTasks, "e", "in-tasks edit", "edit"},
		{InTasks, "d", "in-tasks delete", "delete"},
		{InTasks, "u", "in-tasks undo", "bring back what was deleted"},
		{InTasks, "K", "in-tasks earlier", "move it up or down"},
		{InTasks, "J", "in-tasks later", "move it up or down"},
		{InTasks, "w", "in-tasks wait", "have it wait for another"},
		{InTasks, "s", "in-tasks status", "set its status"},
		{InTasks, "Space", "in-tasks show", "its whole result"},
		{InTasks, "v", "in-tasks diff", "review its changes"},
		{InTasks, "Esc q C-c C-t", "in-tasks close", "go back"},

		{InDiff, "[", "in-diff hunk-back", "previous or next change"},
		{InDiff, "]", "in-diff hunk", "previous or next change"},
		{InDiff, "{ S-Tab", "in-diff file-back", "previous or next file"},
		{InDiff, "} Tab", "in-diff file", "previous or next file"},
		{InDiff, "h Left", "in-diff left", "scroll sideways"},
		{InDiff, "l Right", "in-diff right", "scroll sideways"},
		{InDiff, "Space", "in-diff viewed", "mark this file as viewed, and go to the next"},
		{InDiff, "/", "in-diff search", "search"},
		{InDiff, "n", "in-diff match", "next or previous match"},
		{InDiff, "N", "in-diff match-back", "next or previous match"},
		{InDiff, "t", "in-diff sides", "side by side, or in one column"},
		{InDiff, "f", "in-diff files", "hide or show the files"},
		{InDiff, "e", "in-diff evidence", "all of the evidence"},
		{InDiff, "r", "in-diff reload", "read the changes again"},
		{InDiff, "c Enter", "in-diff comment", "comment on this line"},
		{InDiff, "s", "in-diff send", "send it back, with your comments"},
		{InDiff, "L", "in-diff land", "land"},
		{InDiff, "D", "in-diff discard", "discard, after asking"},
		{InDiff, "Esc q C-c", "in-diff close", "go back"},
	}
	for _, arrow := range []string{"Left", "Right", "Up", "Down"} {
		way := strings.ToLower(arrow)
		bindings = append(bindings,
			defaultBinding{AfterPrefix, arrow, "focus --step " + way, "the pane on that side"},
			defaultBinding{AfterPrefix, "C-" + arrow, "pane resize " + way, "resize by one cell; repeats with no prefix"},
			defaultBinding{AfterPrefix, "M-" + arrow, "pane resize " + way + " 5", "resize by five"},
			defaultBinding{AfterPrefix, "S-" + arrow, "pane swap " + way, "swap with the pane on that side"},
		)
	}
	for _, place := range []Place{InTasks, InDiff} {
		in := "in-" + string(place)
		bindings = append(bindings,
			defaultBinding{place, "k Up C-p", in + " up", "move"}, defaultBinding{place, "j Down C-n", in + " down", "move"},
			defaultBinding{place, "PageUp C-u", in + " page-up", "page up or down"}, defaultBinding{place, "PageDown C-d", in + " page-down", "page up or down"},
			defaultBinding{place, "g Home", in + " top", "top or bottom"}, defaultBinding{place, "G End", in + " bottom", "top or bottom"},
		)
	}
	for digit := '1'; digit <= '9'; digit++ {
		bindings = append(bindings, defaultBinding{AfterPrefix, string(digit), "focus " + string(digit), "the agent with that number"})
		bindings = append(bindings, defaultBinding{InInbox, string(digit), "in-inbox " + string(digit), "pick that choice"})
	}
	return bindings
}
