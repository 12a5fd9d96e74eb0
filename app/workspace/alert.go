package workspace

import (
	"cmp"
	"context"
	"html"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/config"
	"ggboss/vt"
	"ggboss/vt/pty"
)

const (
	// alertDelay lets a dialog be drawn, so that its alert can say what it asks.
	alertDelay = 250 * time.Millisecond
)

// call is one time that something has come to need the user. An item's id would not do: a dialog's changes as it is drawn.
type call struct {
	agent agents.Name
	task  agents.TaskID
	since int64
}

// watchCalls raises one alert for each item that comes into the inbox.
func (s *Shared) watchCalls(ctx context.Context) {
	alerted := map[call]string{} // with the subject, since one question may follow another with no change of state
	for {
		state, changed := s.team.Watch()
		now, hasFresh := map[call]string{}, false
		for _, item := range attention.Urgent(s.waiting(state)) {
			c := call{item.Agent, item.Task, item.Since.UnixNano()}
			subject, isKnown := alerted[c]
			if age := time.Since(item.Since); age >= 0 && age < alertDelay && !isKnown {
				hasFresh = true
				continue
			}
			if now[c] = cmp.Or(item.Subject, subject); !isKnown || subject != "" && now[c] != subject {
				s.alert(ctx, item, cmp.Or(state.Agent(item.Agent), &agents.Agent{}))
			}
		}
		if alerted = now; !hasFresh {
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}
		select {
		case <-time.After(alertDelay):
		case <-ctx.Done():
			return
		}
	}
}

// alert goes where the user last typed, unless they are looking at the agent.
func (s *Shared) alert(ctx context.Context, item attention.Item, agent *agents.Agent) {
	const most = 200
	detail := cmp.Or(agent.Detail, item.Text, string(agent.State))
	if item.OfBacklog {
		detail = strings.TrimPrefix(item.Subject+": "+item.Text, ": ")
	}
	title, text, method := string(item.Agent)+" needs you", agents.Clip(vt.Plain(detail), most), s.Config().Alerts.Desktop
	_, hitched, _ := s.team.Caller(agent.Launch)
	s.mu.Lock()
	watched := slices.ContainsFunc(s.clients, func(c *viewer) bool { return c.looksAt == item.Agent })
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

// notify reports whether the desktop's own notifier is known to have shown the alert. osascript
// exits 0 also where it may show nothing. The texts are arguments, never part of a script.
func notify(ctx context.Context, env config.Environment, title, text string) bool {
	argv := localTool(env,
		helper{"DBUS_SESSION_BUS_ADDRESS", []string{"notify-send", "--app-name=ggboss", "--", title, html.EscapeString(text)}},
		helper{"DISPLAY", []string{"notify-send", "--app-name=ggboss", "--", title, html.EscapeString(text)}},
		helper{"PATH", []string{"osascript", "-e", "on run argv", "-e", "display notification (item 2 of argv) with title (item 1 of argv)", "-e", "end run", title, text}},
	)
	return argv != nil && runTool(ctx, env, argv, "") && filepath.Base(argv[0]) != "osascript"
}

// lookAt notes which agent a client has in front of the user, and returns the alerts that wait for its terminal.
func (s *Shared) lookAt(client *viewer, name agents.Name) (alerts []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	alerts, client.looksAt, client.alerts = client.alerts, name, nil
	return alerts
}
