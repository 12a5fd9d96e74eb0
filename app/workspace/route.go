package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"ggboss/agents"
	"ggboss/agents/team"
	"ggboss/config"
	"ggboss/panes/dialog"
)

func fromUser(text string) agents.Message {
	return agents.Message{From: agents.Sender{Name: "user", Origin: agents.FromUser}, Text: text}
}

// write asks for recipients and then for text. A quote goes under that text.
func (w *Workspace) write(verb, quote string) error {
	takesMail := func(a *agents.Agent) bool { return !a.IsProgram() && (quote == "" || a.Name != w.view.Focus) }
	picker := w.pickAgent(verb+" to", takesMail, nil)
	if len(picker.Items) == 0 {
		return errors.New("there is no agent to write to")
	}
	picker.Several = func(items []dialog.Item) {
		var names []string
		for _, item := range items {
			_, name, _ := strings.Cut(item.Text, " ")
			names = append(names, name)
		}
		w.compose(verb, names, quote, "")
	}
	w.dialog = picker
	return nil
}

func (w *Workspace) compose(verb string, names []string, quote, draft string) {
	placeholder := "your message"
	if quote != "" {
		placeholder = "a note, if you like"
	}
	w.dialog = dialog.NewWriter(verb+" to "+strings.Join(names, ", "), placeholder, quote, draft, func(text string) {
		if refused, err := w.post(names, fromUser(strings.TrimSpace(text+"\n\n"+quote))); err != nil {
			w.complain(err)
			w.compose(verb, refused, quote, text) // so that no words are lost
		}
	}).KeepIn(w.drafts, "")
}

// post sends a message to some agents, and shows the receipts as they come.
func (w *Workspace) post(names []string, message agents.Message) (refused []string, err error) {
	var tickets []*team.Ticket
	var sent []string
	for _, name := range names {
		if ticket, refusal := w.shared.team.Send(agents.Name(name), message); refusal != nil {
			refused, err = append(refused, name), cmp.Or(err, refusal)
		} else {
			tickets, sent = append(tickets, ticket), append(sent, name)
		}
	}
	if len(sent) == 0 {
		return refused, err
	}
	w.shared.team.Go("showing receipts", func(ctx context.Context) {
		for i, ticket := range tickets {
			progress, _ := ticket.Receipt(ctx) // fails only when the team stops
			if sent[i] += " " + string(progress.Receipt); progress.Reason != "" {
				sent[i] += " (" + progress.Reason + ")"
			}
		}
		if err != nil {
			sent = append(sent, err.Error())
		}
		w.locked(func() { w.tell("%s", strings.Join(sent, "; ")) })
	})
	return refused, err
}

// forwardText passes on what is selected in the focused pane, or else its last answer.
func (w *Workspace) forwardText() error {
	b, agent := w.focused(), w.team.Agent(w.view.Focus)
	var what, text string
	switch {
	case b.reader != nil && b.reader.Selecting():
		what, text = "From the pane of", b.reader.Selected()
	case b.selected.text != "" && agent.Last == b.selected.last:
		what, text = "From the pane of", b.selected.text
	case agent != nil && agent.Last != nil && agent.Last.Reply != "":
		what, text = "The last answer of", agent.Last.Reply
	default:
		return errors.New("there is nothing to forward here: select some text, or wait for an answer")
	}
	return w.write("Forward", fmt.Sprintf("%s %s:\n%s", what, agent.Name, text))
}

// selection is what was last selected in a pane. Typing there, or a new answer, makes it stale.
type selection struct {
	text string
	last *agents.Turn
}

func (w *Workspace) copySelection(b *body) {
	b.selected = selection{b.reader.Selected(), w.team.Agent(b.name).Last}
	w.Copy(b.selected.text)
}

func (w *Workspace) interrupt() error {
	working := func(a *agents.Agent) bool { return a.Collar != "" && (a.Turn != nil || a.State == agents.Working) }
	picker := w.pickAgent("Interrupt", working, func(name agents.Name) {
		w.dialog = dialog.NewWriter("Interrupt "+string(name), "a reason, delivered once it has stopped", "", "", func(reason string) {
			w.shared.remember(reason) // should it be refused, Up in the chat finds it
			w.runArgv(nil, "interrupt", string(name), "--message="+strings.TrimSpace(reason))
		}).KeepIn(w.drafts, "")
	})
	if len(picker.Items) == 0 {
		return errors.New("nobody is working")
	}
	w.dialog = picker
	return nil
}

// addressed reads the agents that a chat line begins by naming, as @NAME.
func (w *Workspace) addressed(line string) (names []string, text string, err error) {
	for text = line; strings.HasPrefix(text, "@"); text = strings.TrimLeftFunc(text, unicode.IsSpace) {
		word := strings.Fields(text)[0]
		name := strings.TrimRight(word[1:], ",:")
		if isName := config.CheckName("an agent", name) == nil; !isName { // such as a package's
			break
		}
		if _, err := w.shared.team.Agent(agents.Name(name)); err != nil {
			return nil, "", fmt.Errorf("there is no agent %s; start the line with a space to send it to the boss", name)
		}
		names, text = append(names, name), text[len(word):]
	}
	return names, text, nil
}
