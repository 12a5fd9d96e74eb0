package keymap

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
)

// Places lists every place with its heading in help.
func Places() []PlaceInfo {
	return []PlaceInfo{
		{AfterPrefix, "After the prefix"},
		{Anywhere, "Anywhere, with no prefix"},
		{InBoss, "In the boss chat"},
		{InScroll, "While scrolling"},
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
		{AfterPrefix, "i", "open inbox", "inbox of questions"},
		{AfterPrefix, "0", "focus boss", "boss"},
		{AfterPrefix, "t", "open tasks", "tasks"},
		{AfterPrefix, "v", "open diff", "diff since the task began"},
		{AfterPrefix, "L", "land .", "land this lane"},
		{AfterPrefix, "g", "open goto", "go to an agent by name"},
		{AfterPrefix, "n", "focus --step next", "next agent"},
		{AfterPrefix, "p", "focus --step previous", "previous agent"},
		{AfterPrefix, ";", "focus --step last", "last agent"},
		{AfterPrefix, "Left", "focus --step left", "move in the grid"},
		{AfterPrefix, "Right", "focus --step right", "move in the grid"},
		{AfterPrefix, "Up", "focus --step up", "move in the grid"},
		{AfterPrefix, "Down", "focus --step down", "move in the grid"},
		{AfterPrefix, "z", "toggle zoom", "zoom"},
		{AfterPrefix, "Space", "toggle layout", "grid or stage"},
		{AfterPrefix, "b", "toggle column", "hide or show the left column"},
		{AfterPrefix, "[", "scroll start", "scroll, search, copy"},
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
	}
	for digit := '1'; digit <= '9'; digit++ {
		bindings = append(bindings, defaultBinding{AfterPrefix, string(digit), "focus " + string(digit), "the agent with that number"})
	}
	return bindings
}
