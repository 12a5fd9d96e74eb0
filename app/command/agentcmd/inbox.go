package agentcmd

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/agents/scheduler"
	"ggboss/agents/team"
	"ggboss/app/command"
	"ggboss/panes/terminal"
)

// Waiting returns all that waits for the user, in a state of a team. The scheduler may be nil.
func Waiting(t *team.Team, state agents.Team, tasks *scheduler.Scheduler) []attention.Item {
	var ofBacklog []attention.Item
	if tasks != nil {
		ofBacklog = tasks.Waiting()
	}
	items := attention.List(state, ofBacklog)
	for i, item := range items {
		if pane := t.Pane(item.Agent); item.ShowsScreen && pane != nil {
			items[i].Text += "\n\n" + lastLines(terminal.Plain(pane.Scrollback(0)))
		}
	}
	return items
}

func lastLines(screen string) string {
	const most = 20
	lines := slices.DeleteFunc(strings.Split(screen, "\n"), func(line string) bool { return line == "" })
	return strings.Join(lines[max(len(lines)-most, 0):], "\n")
}

// Inbox lists all that waits for the user.
type Inbox struct{}

// InboxList is the result of inbox.
type InboxList []attention.Item

// Text implements Result.
func (l InboxList) Text() string {
	var entries []string
	for _, item := range l {
		lines := []string{strings.TrimSpace(fmt.Sprintf("%s  %s  %s  %s", item.ID, item.Kind, item.Agent, item.Subject))}
		lines = append(lines, strings.Split(strings.TrimSpace(item.Text), "\n")...)
		for i, choice := range item.Choices {
			lines = append(lines, fmt.Sprintf("%d. %s", i+1, choice.Label))
		}
		if item.TakesText {
			lines = append(lines, fmt.Sprintf("To answer in words: ggboss inbox answer %s --text TEXT", item.ID))
		}
		entries = append(entries, strings.Join(lines, "\n    "))
	}
	return cmp.Or(strings.Join(entries, "\n\n"), "Nobody needs you.")
}

// Do implements Command.
func (*Inbox) Do(_ context.Context, c *command.Call) (command.Result, error) {
	return InboxList(Waiting(c.Team, c.Team.State(), c.Scheduler())), nil
}

// InboxAnswer answers one item.
type InboxAnswer struct {
	ID     attention.ID `arg:"" help:"The item, from inbox. If its question has changed, nothing is sent."`
	Choice *int         `arg:"" optional:"" help:"The number of one of its choices, from 1."`
	Text   string       `placeholder:"TEXT" help:"An answer in words. For a task, it goes to the worker as that task."`
}

// Do implements Command.
func (a *InboxAnswer) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	if (a.Choice == nil) == (strings.TrimSpace(a.Text) == "") {
		return nil, command.Usage("give either the number of a choice or --text; see ggboss inbox")
	}
	item, err := attention.Find(Waiting(c.Team, c.Team.State(), c.Scheduler()), a.ID)
	if err != nil {
		return nil, err
	}
	if a.Choice == nil {
		return a.reply(c, item)
	}
	choice, err := item.Choose(*a.Choice)
	switch {
	case err != nil:
	case item.OfBacklog:
		err = c.Scheduler().Answer(ctx, item, choice.Act)
	case choice.Act == attention.Pick:
		err = c.Team.Answer(ctx, item.Agent, item.Dialog, *a.Choice)
	case choice.Act == attention.Acknowledge:
		err = c.Team.Record(agents.Event{Type: agents.WorkVanished, Agent: item.Agent})
	case choice.Act == attention.Interrupt:
		_, err = c.Team.Interrupt(ctx, item.Agent)
	case choice.Act == attention.Close:
		return (&Drop{Name: item.Agent}).Do(ctx, c)
	case choice.Act == attention.Switch:
		return (&Switch{Name: item.Agent, Model: choice.Model}).Do(ctx, c)
	case choice.Act == attention.LogIn:
		return (&Login{Name: item.Agent}).Do(ctx, c)
	case item.Kind == attention.Login:
		err = c.Team.Restart(item.Agent, false)
	default:
		err = c.Team.Resume(ctx, item.Agent)
	}
	if err != nil {
		return nil, err
	}
	return command.Say("Answered %s: %s", item.Agent, choice.Label), nil
}

func (a *InboxAnswer) reply(c *command.Call, item attention.Item) (command.Result, error) {
	from, err := c.SenderFor("")
	message := agents.Message{ID: c.ID, From: from, Text: a.Text}
	switch {
	case err != nil:
	case !item.TakesText && len(item.Choices) > 0:
		err = agents.Refuse("this one takes no words; pick a choice from 1 to %d", len(item.Choices))
	case !item.TakesText:
		err = agents.Refuse("this one is answered in its own pane; run ggboss attach --focus %s", item.Agent)
	case item.Lane != "":
		err = c.Scheduler().Comment(string(item.Lane), message)
	case item.OfBacklog:
		_, err = c.Scheduler().Reply(item.Task, message)
	default:
		_, err = c.Team.SendOnce(message.ID, item.Agent, message)
	}
	if err != nil {
		return nil, err
	}
	return command.Say("Your answer is on its way to %s.", item.Agent), nil
}
