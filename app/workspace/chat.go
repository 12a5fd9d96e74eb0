package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"ggboss/agents"
	"ggboss/agents/feed"
	"ggboss/app/command"
	"ggboss/app/command/table"
	"ggboss/keymap"
	"ggboss/panes"
	"ggboss/panes/chat"
	"ggboss/panes/paint"
	"ggboss/panes/roster"
	"ggboss/panes/terminal"
)

// twiceTime is how soon a second Ctrl+C must follow the first.
const twiceTime = 3 * time.Second

func slashCommands() []chat.Slash {
	var commands []chat.Slash
	for _, row := range table.All().Rows(command.Slash) {
		commands = append(commands, chat.Slash{Name: row.Name, Aliases: row.Aliases, Help: row.Help})
	}
	return commands
}

// hasEditor reports whether an agent's pane is a chat with a box of ggboss's own.
func hasEditor(agent *agents.Agent) bool {
	return agent != nil && (agent.Kind == agents.BossKind || agent.Kind == agents.RunKind)
}

// editorOf returns a chat's box. A workflow's own commands go ahead of ggboss's.
func (w *Workspace) editorOf(b *body) *chat.Editor {
	if w.editors[b.name] == nil {
		var commands []chat.Slash
		shown := cmp.Or(b.feed, &feed.Feed{})
		for _, own := range shown.Commands {
			commands = append(commands, chat.Slash{Name: own.Name, Help: own.Help})
		}
		w.editors[b.name] = chat.NewEditor(w.runDrafts[b.name], cmp.Or(shown.Hint, "Answer a question here, or type /"), append(commands, slashCommands()...))
		delete(w.runDrafts, b.name)
	}
	return w.editors[b.name]
}

const spinStep = 200 * time.Millisecond

func spins(agent *agents.Agent) bool {
	return agent.State == agents.Working && agent.Kind != agents.BossKind && agent.Turn != nil
}

// spinner is the live bar of a workflow, or of a headless agent.
func (w *Workspace) spinner(agent *agents.Agent) paint.Line {
	frames, elapsed := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"), max(time.Since(agent.Turn.Started), 0)
	return paint.Line{}.Add(" "+string(frames[int(elapsed/spinStep)%len(frames)])+" ", w.theme.In(w.theme.Pink)).
		Add(elapsed.Truncate(time.Second).String()+"  ", w.theme.Faint()).Add(agent.Detail, w.theme.Text())
}

func (w *Workspace) drawEditor(screen tcell.Screen, b *body, area panes.Rect) panes.Rect {
	agent, editor := w.team.Agent(b.name), w.editorOf(b)
	pill, footer := string(agent.Name), paint.Line{}.Add(" "+cmp.Or(agent.Detail, string(agent.State)), w.theme.Faint())
	if agent.Kind == agents.BossKind {
		thinking := "thinking off"
		if agent.Effort != "" {
			thinking = "thinking on"
		}
		facts := []string{cmp.Or(agent.Model, agent.Collar), thinking, roster.Context(agent.Usage)}
		if agent.Usage.CostUSD > 0 {
			facts = append(facts, fmt.Sprintf("$%.2f", agent.Usage.CostUSD))
		}
		pill = string(cmp.Or(w.scope, "All"))
		footer = paint.Line{}.Add(" "+strings.Join(slices.DeleteFunc(facts, func(s string) bool { return s == "" }), " · "), w.theme.Faint())
	} else if spins(agent) {
		footer = w.spinner(agent)
	}
	if editor.Blur(); w.view.Focus == b.name && w.dialog == nil {
		editor.Focus(func(tview.Primitive) {})
	}
	return editor.Show(screen, area, w.theme, pill, footer)
}

// Chat implements command.View.
func (w *Workspace) Chat(action string) error {
	b, agent := w.focused(), w.team.Agent(w.view.Focus)
	if !hasEditor(agent) {
		return errors.New("the boss chat does not have the focus")
	}
	editor, isBoss, twice := w.editorOf(b), agent.Kind == agents.BossKind, time.Since(w.input.cancelAt) < twiceTime
	w.input.cancelAt = time.Time{}
	switch action {
	case "send":
		b.reader = nil
		return w.submit(b, editor)
	case "newline":
		editor.Edit(keymap.Paste{Text: "\n"})
	case "scope":
		if _, completed := editor.Complete(); !completed && isBoss {
			w.nextScope()
		}
	case "thinking":
		if isBoss {
			return w.shared.host.Boss().ToggleThinking()
		}
	case "earlier", "later":
		editor.Vertical(map[string]int{"earlier": -1, "later": 1}[action], w.shared.earlierPrompts())
	case "page-up", "page-down":
		pages := map[string]int{"page-up": -1, "page-down": 1}[action]
		w.scrollBy(b, pages < 0, func(r *terminal.Reader) { r.Page(pages) })
	case "escape":
		if !editor.CloseMenu() && b.reader == nil && agent.Turn != nil {
			w.runArgv(nil, "interrupt", string(agent.Name))
		}
		b.reader = nil
	case "cancel":
		w.cancel(editor, twice)
	}
	return nil
}

func (w *Workspace) cancel(editor *chat.Editor, twice bool) {
	if twice {
		w.Quit()
		return
	}
	if draft := editor.GetText(); draft != "" {
		w.shared.remember(draft) // Up brings it back
		editor.Set("")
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
func (w *Workspace) submit(b *body, editor *chat.Editor) error {
	_, completed := editor.Complete()
	text := editor.GetText()
	line, slashed := strings.CutPrefix(text, "/")
	first, _, _ := strings.Cut(line, " ")
	names, direct, err := w.addressed(text)
	agent := w.team.Agent(b.name)
	own := slashed && !agent.State.Ended() && b.feed != nil && slices.ContainsFunc(b.feed.Commands, func(c feed.Command) bool { return c.Name == first })
	switch {
	case strings.TrimSpace(text) == "" && agent.Question != nil: // the capital in [y/N]
		_, err := w.shared.team.Send(b.name, fromUser("no"))
		return err
	case strings.TrimSpace(text) == "" || err != nil:
		return err
	case len(names) > 0:
		if refused, err := w.post(names, fromUser(direct)); len(refused) == len(names) {
			return err
		}
	case slashed && !own && !strings.Contains(first, "/"): // a path, or //, is text
		invocation, err := table.All().ParseLine(line)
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
		if _, err := w.shared.team.Send(b.name, message); err != nil {
			return err
		}
	}
	w.shared.remember(strings.TrimRight(text, " "))
	editor.Set("")
	return nil
}
