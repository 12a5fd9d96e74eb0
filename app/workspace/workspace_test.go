package workspace

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/boss"
	"ggboss/agents/evidence"
	"ggboss/agents/feed"
	"ggboss/agents/git"
	"ggboss/agents/scheduler"
	"ggboss/agents/team"
	"ggboss/app/away"
	"ggboss/app/command"
	"ggboss/config"
	"ggboss/panes/diff"
	"ggboss/vt"
)

func (*host) Reach() *away.Reach { return &away.Reach{} }

type host struct {
	command.Host
	boss  *boss.Boss
	tasks *scheduler.Scheduler
}

func (h *host) Boss() *boss.Boss                { return h.boss }
func (h *host) Scheduler() *scheduler.Scheduler { return h.tasks }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// openWorkspace returns a workspace with no client, on a boss with no CLI and two workers that are cat.
func openWorkspace(t testing.TB, tasks, messages int) *Workspace {
	place, h, log := config.Team{Home: config.Home(t.TempDir()), Name: "main"}, &host{}, slog.New(slog.DiscardHandler)
	must(t, os.MkdirAll(place.Path(), 0o700))
	shared, env := NewShared(place.Home, h, log), config.Environment{"SHELL=/bin/cat"}
	agentTeam, err := team.New(team.Options{Place: place, Config: shared.Config, Palette: shared.Palette, Log: log})
	must(t, err)
	t.Cleanup(func() { must(t, agentTeam.Stop()) })
	options := boss.Options{Env: env, Store: place.Home}
	shared.team, h.tasks = agentTeam, scheduler.New(agentTeam, options.ForScheduler(), scheduler.Helpers{Chime: shared.Chime})
	h.boss = boss.New(agentTeam, h.tasks, options)
	must(t, h.boss.Start(h.tasks.Start))
	must(t, h.tasks.AddProjects([]config.Project{{Name: "api", Dir: "/"}, {Name: "世界", Dir: "/"}}, false))
	must(t, h.tasks.Change(func(list *backlog.List) error {
		for i := range tasks {
			*list = append(*list, backlog.Task{ID: agents.TaskID(strconv.Itoa(i)), After: agents.TaskID(strconv.Itoa(i - 1)), Project: "api", Title: "世界 task", Description: "one\ntwo", Status: backlog.Pending})
		}
		return nil
	}))
	card := &feed.Card{Summary: evidence.Summary{Changed: "世界"}, Outcome: agents.Completed, Tools: []agents.Tool{{Name: "Shell", Subject: "世界"}},
		Evidence: &evidence.Evidence{Reasons: []string{"世界"}, Change: git.Change{Files: []git.FileChange{{Path: "世界"}}}}}
	kinds := []feed.EntryKind{feed.PromptEntry, feed.AnswerEntry, feed.DispatchEntry, feed.CardEntry, feed.SummaryEntry}
	for i := range messages {
		h.boss.Chat.Add(feed.Entry{Kind: kinds[i%len(kinds)], Who: "世界", Card: card, Reason: "世", Text: "> - 世界\n\n|a|b|\n|-|-|\n|世|c|\n\n```go\nreturn\n```"})
	}
	question := &agents.Question{ID: "1", Subject: "世界", Text: "Go on?", Choices: []string{"Yes", "世界"}}
	must(t, agentTeam.Record(agents.Event{Type: agents.StateChanged, Agent: "api", Reading: &agents.Reading{State: agents.Blocked, Question: question}}))
	shared.reviews = readReviews(place)
	w := newWorkspace(shared, vt.Size{Cols: 160, Rows: 45}, command.Call{Place: place, Env: env, Team: agentTeam, Host: h})
	must(t, w.open(command.Attachment{}))
	t.Cleanup(func() { w.close() })
	return w
}

func TestNoSizeOrKeyBreaksTheScreen(t *testing.T) {
	w, random := openWorkspace(t, 30, 10), rand.New(rand.NewPCG(7, 7))
	outer := vt.New(w.remote.size, vt.Options{})
	keys := strings.Split("\x02i \x02g \x02? \x02m \x02c \x02[ \x020 \x021 \x02: \x02z \x02b \x02n \x02x \x02t \x02/ \x02! \x02{ \x02\t \x02. r \x02w \r \x02E \x02\x1b[1;3C \x02\x1b[A t f n \x1b[27u \x1b[27u \x1b[5~ \x1b[32u \t j v c e s w ] l 世 \x1b[<0;2;2M \x1b[<32;9;9M \x1b[<0;9;9m \x1b[<64;1;3M", " ")
	for round := range 1500 {
		if round%3 == 0 {
			size := vt.Size{Cols: 1 + random.IntN([]int{4, 30, 170}[random.IntN(3)]), Rows: 1 + random.IntN([]int{4, 24}[random.IntN(2)])}
			outer.Resize(size)
			w.locked(func() { w.resize(size) })
		}
		if round%40 == 0 {
			patch, err := diff.Parse("diff --git a/a.go b/a.go\n--- a/a.go\n+++ b/a.go\n@@ -1 +1 @@\n-世界\n+" + strings.Repeat("世", 40) + "\n")
			must(t, err)
			w.locked(func() { w.showDiff(subject{}, patch) })
		}
		w.locked(func() { w.feed([]byte(keys[random.IntN(len(keys))])) })
		frame, _ := w.frame(nil, false)
		outer.Feed(frame)
		var drawn, fresh vt.Frame
		outer.Snapshot(&drawn)
		w.locked(w.Redraw)
		frame, _ = w.frame(nil, false)
		outer.Feed(frame)
		outer.Snapshot(&fresh)
		if y := drawn.Size.Rows / 2; w.focused().pane == nil && drawn.Rows[y].String() != fresh.Rows[y].String() && w.layout.Single {
			t.Fatalf("round %d left debris:\n%s\nwant\n%s", round, drawn.Rows[y], fresh.Rows[y])
		}
	}
}

// BenchmarkKeyToFrame is the time from a key to its whole frame, beside 5,000 tasks and 10,000 chat messages and beside few.
func BenchmarkKeyToFrame(b *testing.B) {
	for _, size := range [][2]int{{10, 10}, {5000, 10_000}} {
		for name, keys := range map[string][3]string{"tasks": {"\x02tG", "k", "j"}, "chat": {"\x020", "x", "\x7f"}} {
			b.Run(fmt.Sprint(name, size), func(b *testing.B) {
				w := openWorkspace(b, size[0], size[1])
				w.locked(func() { w.feed([]byte(keys[0])) })
				for i := 0; b.Loop(); i++ {
					w.locked(func() { w.feed([]byte(keys[1+i%2])) })
					w.frame(nil, false)
				}
			})
		}
	}
}
