package workspace

import (
	"errors"
	"slices"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/app/command"
	"ggboss/keymap"
	"ggboss/panes/chat"
	"ggboss/panes/terminal"
)

// twiceTime is how soon a second Ctrl+C must follow the first.
const twiceTime = 3 * time.Second

func slashCommands() []chat.Slash {
	var commands []chat.Slash
	for _, row := range command.Rows(command.Slash) {
		commands = append(commands, chat.Slash{Name: row.Name, Aliases: row.Aliases, Help: row.Help})
	}
	return commands
}

// Chat implements command.View.
func (w *Workspace) Chat(action string) error {
	boss, b := w.shared.host.Boss(), w.bodies[agents.BossName]
	if boss == nil || b == nil {
		return errors.New("the boss chat is not shown")
	}
	twice := time.Since(w.input.cancelAt) < twiceTime
	w.input.cancelAt = time.Time{}
	switch action {
	case "send":
		b.reader = nil
		return w.submit()
	case "newline":
		w.editor.Edit(keymap.Paste{Text: "\n"})
	case "scope":
		if _, completed := w.editor.Complete(); !completed {
			w.nextScope()
		}
	case "thinking":
		return boss.ToggleThinking()
	case "earlier", "later":
		w.editor.Vertical(map[string]int{"earlier": -1, "later": 1}[action], w.shared.earlierPrompts())
	case "page-up", "page-down":
		pages := map[string]int{"page-up": -1, "page-down": 1}[action]
		w.scrollBy(b, pages < 0, func(r *terminal.Reader) { r.Page(pages) })
	case "escape":
		if !w.editor.CloseMenu() && b.reader == nil && w.team.Agent(agents.BossName).State == agents.Working {
			w.runArgv(nil, "interrupt", string(agents.BossName))
		}
		b.reader = nil
	case "cancel":
		w.cancel(twice)
	}
	return nil
}

func (w *Workspace) cancel(twice bool) {
	if twice {
		w.Quit()
		return
	}
	if draft := w.editor.GetText(); draft != "" {
		w.shared.remember(draft) // Up brings it back
		w.editor.Set("")
	}
	w.input.cancelAt = time.Now()
	w.tell("%s again exits.", w.settings.Keys.KeyFor(keymap.InBoss, "chat cancel"))
}

func (w *Workspace) nextScope() {
	scopes := []agents.Name{""}
	for _, worker := range w.team.Workers() {
		scopes = append(scopes, worker.Name)
	}
	w.scope = scopes[(slices.Index(scopes, w.scope)+1)%len(scopes)]
}

// submit sends the editor's text, or runs it. On any error the text stays.
func (w *Workspace) submit() error {
	_, completed := w.editor.Complete()
	text := w.editor.GetText()
	line, slashed := strings.CutPrefix(text, "/")
	first, _, _ := strings.Cut(line, " ")
	names, direct, err := w.addressed(text)
	switch {
	case strings.TrimSpace(text) == "" || err != nil:
		return err
	case len(names) > 0:
		if refused, err := w.post(names, fromUser(direct)); len(refused) == len(names) {
			return err
		}
	case slashed && !strings.Contains(first, "/"): // a path, or //, is text
		invocation, err := command.ParseLine(line)
		if err != nil && completed {
			return nil // it waits for its arguments
		} else if err != nil {
			return err
		}
		defer w.invoke(invocation, nil)
	default:
		message := fromUser(text)
		if message.Scope = w.scope; strings.HasPrefix(text, "//") {
			message.Text = line
		}
		if _, err := w.shared.team.Send(agents.BossName, message); err != nil {
			return err
		}
	}
	w.shared.remember(strings.TrimRight(text, " "))
	w.editor.Set("")
	return nil
}
