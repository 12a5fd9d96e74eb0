package workspace

import (
	"cmp"
	"context"
	"html"
	"slices"
	"time"

	"ggboss/agents"
	"ggboss/config"
	"ggboss/vt"
	"ggboss/vt/pty"
)

const (
	// alertDelay lets a dialog be drawn, so that its alert can say what it asks.
	alertDelay = 250 * time.Millisecond
)

// call is one time that an agent has needed the user.
type call struct {
	since   time.Time
	subject string
}

// watchCalls raises one alert for each time that an agent comes to need the user.
func (s *Shared) watchCalls(ctx context.Context) {
	alerted := map[agents.Name]call{}
	callOf := func(a *agents.Agent) (c call, isNew bool) {
		was := alerted[a.Name]
		if c.since = a.Since; a.Question != nil {
			c.subject = a.Question.Subject
		}
		return c, c.since != was.since || c.subject != "" && was.subject != "" && c.subject != was.subject
	}
	unheard := func(a *agents.Agent) bool {
		_, isNew := callOf(a)
		return a.State.NeedsUser() && isNew
	}
	for {
		if _, err := s.team.Await(ctx, func(state agents.Team) bool { return slices.ContainsFunc(state.Agents, unheard) }); err != nil {
			return
		}
		select {
		case <-time.After(alertDelay):
		case <-ctx.Done():
			return
		}
		for _, agent := range s.team.State().Agents {
			if unheard(agent) {
				alerted[agent.Name], _ = callOf(agent)
				s.alert(ctx, agent)
			}
		}
	}
}

// alert goes where the user last typed, unless they are looking at the agent.
func (s *Shared) alert(ctx context.Context, agent *agents.Agent) {
	const most = 200
	title, detail := string(agent.Name)+" needs you", []rune(vt.Plain(cmp.Or(agent.Detail, string(agent.State))))
	text, method := string(detail[:min(len(detail), most)]), s.Config().Alerts.Desktop
	_, hitched, _ := s.team.Caller(agent.Launch)
	s.mu.Lock()
	watched := slices.ContainsFunc(s.clients, func(c *viewer) bool { return c.looksAt == agent.Name })
	env := s.lastEnv
	s.mu.Unlock()
	if env == nil {
		env = hitched
	}
	if watched || method == config.AlertOff || method == config.AlertAuto && notify(ctx, env, title, text) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if n := len(s.clients); n > 0 {
		s.clients[n-1].alerts = append(s.clients[n-1].alerts, "\x1b]9;ggboss: "+title+": "+text+"\x1b\\\a"...)
		pty.Nudge(s.clients[n-1].stale)
	}
}

// notify reports whether the desktop's own notifier has shown the alert. The
// texts are arguments, never part of a script.
func notify(ctx context.Context, env config.Environment, title, text string) bool {
	argv := localTool(env,
		tool{"DBUS_SESSION_BUS_ADDRESS", []string{"notify-send", "--app-name=ggboss", "--", title, html.EscapeString(text)}},
		tool{"DISPLAY", []string{"notify-send", "--app-name=ggboss", "--", title, html.EscapeString(text)}},
		tool{"PATH", []string{"osascript", "-e", "on run argv", "-e", "display notification (item 2 of argv) with title (item 1 of argv)", "-e", "end run", title, text}},
	)
	return argv != nil && runTool(ctx, env, argv, "")
}

// lookAt notes which agent a client has in front of the user, and returns the alerts that wait for its terminal.
func (s *Shared) lookAt(client *viewer, name agents.Name) (alerts []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	alerts, client.looksAt, client.alerts = client.alerts, name, nil
	return alerts
}
