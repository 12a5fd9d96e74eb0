// Package away reaches a user who has left the desk: by a push to any URL, and by a Telegram bot.
// It only makes connections, and takes none.
//
// Each of the two has a loop of its own, so neither can slow the team or the other. A pass compares
// the inbox with what has been sent, and sends the rest. What has been sent is noted with the keeper,
// so a new server goes on where the last one ended. A pass that fails is made again, ever more slowly.
package away

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/agents/boss"
	"ggboss/agents/team"
	"ggboss/config"
	"ggboss/vt"
	"ggboss/vt/pty"
)

const (
	requestTime           = 30 * time.Second
	firstRetry, lastRetry = 500 * time.Millisecond, time.Minute
	// settleTime keeps back an item that passes at once, as a dialog does that a hook answers.
	settleTime = 500 * time.Millisecond
	// drawTime is for a dialog whose choices may yet be drawn.
	drawTime = 3 * time.Second
)

// Reach is a team's way to its user.
type Reach struct {
	Team    *team.Team
	Boss    func() *boss.Boss
	Waiting func(agents.Team) []attention.Item
	// Run gives a command as the user, and returns what it has printed. One that sends a message does so once for an id.
	Run func(ctx context.Context, env config.Environment, id agents.MessageID, argv ...string) (printed string, isDone bool)

	typed   atomic.Pointer[time.Time]
	serving sync.Mutex

	mu sync.Mutex
	// seen has when each waiting item was first seen. An item's own time may be that of an earlier question.
	seen map[attention.ID]time.Time
	// news waits for the bot, which listener wakes.
	news     []string
	listener chan struct{}
}

// Announce has the bot pass a text on, if one is being served.
func (r *Reach) Announce(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.listener != nil {
		r.news = append(r.news, text)
		pty.Nudge(r.listener)
	}
}

func (r *Reach) listen(wake chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.news, r.listener = nil, wake
}

func (r *Reach) takeNews() (news []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	news, r.news = r.news, nil
	return news
}

// Typed notes that the user is at the desk.
func (r *Reach) Typed() { r.typed.Store(new(time.Now())) }

func (r *Reach) lastTyped() time.Time {
	if at := r.typed.Load(); at != nil {
		return *at
	}
	return time.Time{}
}

func (r *Reach) untilAway() time.Duration {
	if r.lastTyped().IsZero() {
		return 0
	}
	return r.Team.Config().Alerts.AwayAfter.Duration - time.Since(r.lastTyped())
}

// pending returns the items that are due to be sent, and how soon another may be. It forgets those that have ended.
func (r *Reach) pending(sent map[attention.ID]bool) (due []attention.Item, next time.Duration) {
	items := r.Waiting(r.Team.State())
	for id := range sent {
		if !slices.ContainsFunc(items, func(item attention.Item) bool { return item.ID == id }) && len(sent) > maxRemembered {
			delete(sent, id)
		}
	}
	seen := r.see(items)
	for _, item := range items {
		settles := settleTime
		if item.Kind == attention.Permission && len(item.Choices) == 0 {
			settles = drawTime
		}
		wait := max(r.untilAway(), settles-time.Since(seen[item.ID]))
		switch {
		case sent[item.ID]:
		case wait <= 0:
			due = append(due, item)
		case next == 0 || wait < next:
			next = wait
		}
	}
	return due, next
}

func (r *Reach) see(items []attention.Item) map[attention.ID]time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	seen := map[attention.ID]time.Time{}
	for _, item := range items {
		seen[item.ID] = cmp.Or(r.seen[item.ID], time.Now())
	}
	r.seen = seen
	return seen
}

// maxRemembered is how many ended items stay known. One may be missing for a moment, as while a new server takes over.
const maxRemembered = 500

// slowDown is a service's own word on when to try again.
type slowDown struct {
	error
	wait time.Duration
}

// follow makes a pass whenever the team changes, wake is signalled, or the time that the last pass named has come.
func (r *Reach) follow(ctx context.Context, wake <-chan struct{}, complain func(error), pass func() (next time.Duration, err error)) {
	var retry time.Duration
	for ctx.Err() == nil {
		_, changed := r.Team.Watch()
		next, err := pass()
		woken := wake
		if err == nil || ctx.Err() != nil {
			retry = 0
		} else {
			if retry == 0 {
				complain(err)
			}
			retry = min(max(2*retry, firstRetry), lastRetry)
			asked, _ := errors.AsType[slowDown](err)
			next, changed, woken = max(retry, asked.wait), nil, nil
		}
		var due <-chan time.Time
		if next > 0 {
			due = time.After(next)
		}
		select {
		case <-changed:
		case <-woken:
		case <-due:
		case <-ctx.Done():
		}
	}
}

// fit makes a text fit to leave the machine: plain, and with no key that any of the team has.
func (r *Reach) fit(text string) string {
	text = config.Environment(os.Environ()).Conceal(vt.PlainLines(strings.ToValidUTF8(text, "?")))
	for _, agent := range r.Team.State().Agents {
		_, env, _ := r.Team.Caller(agent.Launch)
		text = env.Conceal(text)
	}
	return text
}

func (r *Reach) title(item attention.Item) string {
	what := map[attention.Kind]string{
		attention.Permission: "asks for permission", attention.Consent: "needs your consent", attention.Question: "has a question",
		attention.Check: "has work that is not shown to be done", attention.Review: "has work to review", attention.Conflict: "cannot land",
		attention.Limit: "has met a usage limit", attention.Exited: "has ended", attention.Login: "needs you to log in",
	}[item.Kind]
	if item.Kind == attention.Permission && len(item.Choices) == 0 {
		what = "waits for you"
	}
	if r.Team.Place.Name == config.DefaultTeam {
		return fmt.Sprintf("%s %s", item.Agent, what)
	}
	return fmt.Sprintf("%s of the team %s %s", item.Agent, r.Team.Place.Name, what)
}

func (r *Reach) body(item attention.Item) string {
	return r.fit(strings.TrimSpace(item.Subject + "\n\n" + item.Text))
}
