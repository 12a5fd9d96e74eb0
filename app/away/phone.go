package away

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/agents/feed"
	"ggboss/config"
	"ggboss/vt/keeper"
	"ggboss/vt/pty"
)

const (
	phoneSlot keeper.Key = "phone"
	// maxParts is how many messages one text may take. A longer command cannot be read on a phone, so it cannot be allowed there.
	maxParts = 5
	// inWords stands for a choice's number, on the button that asks for a reply.
	inWords = "words"
)

// phone is one Telegram bot at work.
type phone struct {
	*Reach
	account config.TelegramAccount
	env     config.Environment
	api     *bot.Bot
	wake    chan struct{}
	handled chan struct{}

	mu sync.Mutex
	ledger
}

// ledger is what the keeper holds for the next server.
type ledger struct {
	// Bot and User are whose it is.
	Bot, User int64
	// Update is the last one that was acted on, and Wrote is when.
	Update int64
	Wrote  time.Time
	Scope  agents.Name
	// Relayed is the time of the last entry of the chat that was looked at.
	Relayed time.Time
	Outbox  []letter
	Told    map[attention.ID]bool
	// About has the item that a reply to a message answers.
	About map[int]attention.ID
}

// letter is a message that has yet to be sent.
type letter struct {
	Text      string
	Item      attention.ID                    `json:",omitempty"`
	Buttons   [][]models.InlineKeyboardButton `json:",omitempty"`
	AsksReply bool                            `json:",omitempty"`
}

// Serve runs the bot until ctx ends, or its token is refused. tell takes what the user at the terminal should know.
func (r *Reach) Serve(ctx context.Context, account config.TelegramAccount, env config.Environment, tell func(string)) (err error) {
	if !r.serving.TryLock() {
		return agents.Refuse("ggboss serve already runs for this team")
	}
	defer r.serving.Unlock()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	p := &phone{Reach: r, account: account, env: env, wake: make(chan struct{}, 1), handled: make(chan struct{}, 1)}
	complain := p.complainer(stop, tell)
	p.api, err = newBot(account, env,
		bot.WithHTTPClient(pollTime, &patientClient{awaitHandled: p.awaitHandled}), bot.WithNotAsyncHandlers(), bot.WithDefaultHandler(p.receive),
		bot.WithAllowedUpdates(bot.AllowedUpdates{"message", "callback_query"}), bot.WithErrorsHandler(func(err error) { complain(explained(err)) }))
	if err != nil {
		return err
	}
	if r.Team.Keeper.Slot(phoneSlot).Recall(&p.ledger); p.Bot != p.api.ID() || p.User != account.UserID {
		p.ledger = ledger{Bot: p.api.ID(), User: account.UserID, Relayed: time.Now(), Told: map[attention.ID]bool{}, About: map[int]attention.ID{}}
	}
	r.listen(p.wake)
	defer r.listen(nil)
	if b := r.Boss(); b != nil {
		defer b.Chat.Watch(p.wake)()
	}
	tell(fmt.Sprintf("Serving the team %s to the Telegram user %d. Ctrl+C ends this, and the team runs on.", r.Team.Place.Name, account.UserID))
	var polling sync.WaitGroup
	polling.Go(func() { p.api.Start(ctx) })
	r.follow(ctx, p.wake, complain, func() (time.Duration, error) { return p.pass(ctx) })
	polling.Wait()
	return context.Cause(ctx)
}

// complainer tells of a fault once a minute at most. A refused token ends the serving.
func (p *phone) complainer(stop func(error), tell func(string)) func(error) {
	var mu sync.Mutex
	var last time.Time
	return func(err error) {
		mu.Lock()
		defer mu.Unlock()
		if isRefusedToken(err) {
			stop(err)
		} else if time.Since(last) > time.Minute {
			last = time.Now()
			tell("Telegram will be tried again: " + p.conceal(err.Error()))
		}
	}
}

func (p *phone) conceal(text string) string {
	return strings.ReplaceAll(p.env.Conceal(p.fit(text)), p.account.BotToken, "$"+config.TelegramTokenVar)
}

// change edits the ledger, so that no crash can undo it.
func (p *phone) change(edit func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	edit()
	p.Team.Keeper.Slot(phoneSlot).Remember(p.ledger)
}

// pass fills the outbox, and empties it.
func (p *phone) pass(ctx context.Context) (next time.Duration, err error) {
	p.change(func() {
		p.relayChat()
		for _, text := range p.takeNews() {
			if p.isRead() {
				p.say(text)
			}
		}
		var due []attention.Item
		due, next = p.pending(p.Told)
		for _, item := range due {
			p.post(item)
		}
	})
	for {
		p.mu.Lock()
		outbox := p.Outbox
		p.mu.Unlock()
		if len(outbox) == 0 {
			return next, nil
		}
		if err := p.deliver(ctx, outbox[0]); err != nil {
			return 0, err
		}
	}
}

// deliver sends the first letter of the outbox, unless its item has been answered meanwhile.
func (p *phone) deliver(ctx context.Context, l letter) (err error) {
	var markup models.ReplyMarkup
	if l.AsksReply {
		markup = models.ForceReply{ForceReply: true}
	} else if len(l.Buttons) > 0 {
		markup = models.InlineKeyboardMarkup{InlineKeyboard: l.Buttons}
	}
	var sent *models.Message
	if _, ended := attention.Find(p.Waiting(p.Team.State()), l.Item); l.Item == "" || ended == nil {
		if sent, err = send(ctx, p.api, p.account.UserID, l.Text, markup); err != nil {
			return err
		}
	}
	p.change(func() {
		p.Outbox = p.Outbox[1:]
		if sent == nil {
			delete(p.Told, l.Item)
		} else if l.Item != "" {
			p.About[sent.ID] = l.Item
		}
		if len(p.About) > maxRemembered {
			delete(p.About, slices.Min(slices.Collect(maps.Keys(p.About))))
		}
	})
	return nil
}

// say queues a text. The caller holds the lock, as for all that fills the outbox.
func (p *phone) say(text string) {
	parts, _ := shortened(p.conceal(text))
	for _, part := range parts {
		p.Outbox = append(p.Outbox, letter{Text: part})
	}
	pty.Nudge(p.wake)
}

func shortened(text string) (parts []string, isWhole bool) {
	if parts = split(text); len(parts) <= maxParts {
		return parts, true
	}
	return append(parts[:maxParts], "The rest is too long for here. It is in the workspace."), false
}

// post queues an item, with its buttons under its last part.
func (p *phone) post(item attention.Item) {
	text := p.title(item) + "\n\n" + p.body(item)
	staysAtDesk := item.Kind == attention.Login || len(item.Choices) == 0 && !item.TakesText
	if staysAtDesk {
		text += "\n\nThis one is answered at the desk."
	}
	parts, isWhole := shortened(p.conceal(text))
	for _, part := range parts {
		p.Outbox = append(p.Outbox, letter{Text: part, Item: item.ID})
	}
	isUnread := !isWhole && (item.Kind == attention.Permission || item.Kind == attention.Consent)
	if !staysAtDesk && !isUnread {
		p.Outbox[len(p.Outbox)-1].Buttons = buttons(item)
	}
	p.Told[item.ID] = true
	pty.Nudge(p.wake)
}

func buttons(item attention.Item) (rows [][]models.InlineKeyboardButton) {
	const longest = 60
	add := func(label string, answer any) {
		rows = append(rows, []models.InlineKeyboardButton{{Text: agents.Clip(label, longest), CallbackData: fmt.Sprintf("%s %v", item.ID, answer)}})
	}
	for i, choice := range item.Choices {
		add(choice.Label, i+1)
	}
	if item.TakesText && item.Lane != "" && item.Kind != attention.Question {
		add("Send back", inWords)
	} else if item.TakesText {
		add("Reply", inWords)
	}
	return rows
}

// isRead reports whether the user is more likely at the phone than at the desk.
func (p *phone) isRead() bool { return p.untilAway() <= 0 || p.Wrote.After(p.lastTyped()) }

// relayChat passes on the boss's chat, unless the user is reading it at the desk.
func (p *phone) relayChat() {
	const longestAnswer, longestNote = 1500, 300
	b := p.Boss()
	if b == nil {
		return
	}
	isWanted := p.isRead()
	for _, entry := range b.Chat.WholeSince(p.Relayed) {
		p.Relayed = entry.At
		text := p.conceal(entry.Text) // before it is cut, which could halve a key
		switch {
		case !isWanted:
		case entry.Kind == feed.AnswerEntry:
			p.say(agents.Clip(text, longestAnswer))
		case entry.Kind == feed.ProblemEntry:
			p.say(agents.Clip(text, longestNote))
		case entry.Kind == feed.DispatchEntry:
			p.say(fmt.Sprintf("→ %s: %s", entry.Who, agents.Clip(text, longestNote)))
		}
	}
}
