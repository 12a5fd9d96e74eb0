package away

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/vt/pty"
)

const (
	phoneHelp = `What you write goes to the boss. A reply to a question goes to whoever asked it.

/status lists the agents.
/tasks lists the backlog.
/lanes lists the open lanes.
/inbox sends all that waits for you again.
/report tells what has happened.
/scope NAME keeps the boss to one project, and /scope all frees it.
/cancel stops the boss's turn.
/new gives the boss a new conversation.
/m MODEL switches the boss's model.
/model_workers MODEL switches the workers' model.`
	tooLate = "That one has been answered or has changed, so nothing was done. /inbox shows what waits now."
)

// awaitHandled gives up in time, since the library skips an update that it cannot read.
func (p *phone) awaitHandled(ctx context.Context, update int64) {
	patience := time.After(requestTime)
	for {
		p.mu.Lock()
		isHandled := update == 0 || p.Update == update
		p.mu.Unlock()
		if isHandled {
			return
		}
		select {
		case <-p.handled:
		case <-patience:
			return
		case <-ctx.Done():
			return
		}
	}
}

// receive acts on one update. Only the owner, in their own chat with the bot, gets any answer.
func (p *phone) receive(ctx context.Context, _ *bot.Bot, update *models.Update) {
	defer pty.Nudge(p.handled)
	const batch = 100 // after a quiet week, ids begin again at any number
	p.mu.Lock()
	isRepeated := update.ID <= p.Update && update.ID > p.Update-batch
	p.mu.Unlock()
	if isRepeated {
		return
	}
	message, press, owner := update.Message, update.CallbackQuery, p.account.UserID
	id := agents.MessageID(fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendln(nil, p.api.ID(), update.ID))))
	var answer string
	switch {
	case press != nil && press.From.ID == owner:
		p.change(func() { p.Wrote = time.Now() })
		answer = p.pressed(ctx, id, press)
	case message != nil && message.From != nil && message.From.ID == owner && message.Chat.ID == owner:
		p.change(func() { p.Wrote = time.Now() })
		answer = p.wrote(ctx, id, message)
	}
	p.change(func() {
		p.Update = update.ID
		p.say(answer)
	})
}

func (p *phone) run(ctx context.Context, id agents.MessageID, argv ...string) (string, bool) {
	return p.Run(context.WithoutCancel(ctx), p.env, id, argv...)
}

func (p *phone) pressed(ctx context.Context, id agents.MessageID, press *models.CallbackQuery) (answer string) {
	asked, choice, _ := strings.Cut(press.Data, " ")
	item, err := attention.Find(p.Waiting(p.Team.State()), attention.ID(asked))
	switch {
	case err != nil:
		answer = tooLate
	case item.Kind == attention.Login:
		answer = "This one is answered at the desk."
	case choice == inWords:
		p.change(func() {
			p.Outbox = append(p.Outbox, letter{Text: fmt.Sprintf("What shall %s be told?", item.Agent), Item: item.ID, AsksReply: true})
		})
	default:
		answer, _ = p.run(ctx, id, "inbox", "answer", "--", asked, choice)
	}
	const longest = 90 // the API takes 200 units
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	// This only ends the button's spinner. The answer also goes as a message, which is tried until it arrives.
	_, _ = p.api.AnswerCallbackQuery(ctx, &bot.AnswerCallbackQueryParams{CallbackQueryID: press.ID, Text: agents.Clip(p.conceal(answer), longest)})
	return answer
}

func (p *phone) wrote(ctx context.Context, id agents.MessageID, message *models.Message) string {
	p.mu.Lock()
	scope := p.Scope
	about := p.About[cmp.Or(message.ReplyToMessage, &models.Message{}).ID]
	p.mu.Unlock()
	text := strings.TrimSpace(message.Text)
	switch {
	case message.Voice != nil || message.Audio != nil || message.VideoNote != nil:
		return "Sorry, I cannot listen to voice notes. Please type it, or use your keyboard's dictation."
	case text == "":
		return "Sorry, I can only read text."
	case about != "":
		if _, err := attention.Find(p.Waiting(p.Team.State()), about); err != nil {
			return tooLate
		}
		printed, _ := p.run(ctx, id, "inbox", "answer", string(about), "--text="+text)
		return printed
	case strings.HasPrefix(text, "/"):
		return p.command(ctx, id, strings.Fields(text))
	}
	if printed, isDone := p.run(ctx, id, "send", string(agents.BossName), "--", fmt.Sprintf("[scope:%s] %s", cmp.Or(scope, "all"), text)); !isDone {
		return printed
	}
	return ""
}

func (p *phone) command(ctx context.Context, id agents.MessageID, words []string) string {
	name, _, _ := strings.Cut(strings.ToLower(words[0][1:]), "@")
	argument := strings.Join(words[1:], " ")
	run := func(otherwise string, argv ...string) string {
		printed, _ := p.run(ctx, id, argv...)
		return cmp.Or(printed, otherwise)
	}
	switch name = strings.ReplaceAll(name, "_", "-"); name { // a command that can be tapped has no hyphen
	case "start", "help":
		return phoneHelp
	case "status":
		return run("", "roster")
	case "tasks", "lanes", "report":
		return run("There are none.", name)
	case "new":
		return run("The boss has a new conversation.", "clear")
	case "cancel":
		return run("", "interrupt", string(agents.BossName))
	case "scope":
		return p.setScope(agents.Name(argument))
	case "inbox":
		return p.postInbox()
	case "m", "model", "model-boss", "model-workers":
		if b := p.Boss(); argument == "" && b != nil {
			return fmt.Sprintf("The boss is on %s, and the workers are on %s. Name a model after the command to switch.", b.Models().Boss, b.Models().Worker)
		}
		return run("", name, "--", argument)
	}
	return "There is no such command here.\n\n" + phoneHelp
}

func (p *phone) setScope(scope agents.Name) string {
	names := []string{"all"}
	isKnown := scope == "all"
	for _, worker := range p.Team.State().Workers() {
		names = append(names, string(worker.Name))
		isKnown = isKnown || worker.Name == scope
	}
	if isKnown {
		p.change(func() { p.Scope = scope })
		return fmt.Sprintf("The scope is %s.", scope)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return fmt.Sprintf("The scope is %s. Write /scope and one of: %s.", cmp.Or(p.Scope, "all"), strings.Join(names, ", "))
}

func (p *phone) postInbox() string {
	items := p.Waiting(p.Team.State())
	if len(items) == 0 {
		return "Nobody needs you."
	}
	p.change(func() {
		for _, item := range items {
			p.post(item)
		}
	})
	return ""
}
