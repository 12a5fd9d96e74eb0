package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"ggboss/agents"
	"ggboss/app/command"
	"ggboss/app/scripted"
)

// storm is messages among scripted agents that open dialogs and start slowly,
// while a user types drafts, answers and interrupts at random.
type storm struct {
	*session
	names                       []string
	drafts, interrupts, answers atomic.Int64
}

func runStorm(s *session, agentCount, messages int) *storm {
	m := &storm{session: s}
	var starting, senders, users sync.WaitGroup
	s.write(s.home.Path("config.toml"), "max_hops = 1000000\n") // relays join turns, so chains grow long
	s.run("up", "--no-lead", "--detach")
	for i := range agentCount {
		m.names = append(m.names, fmt.Sprint("w", i))
		starting.Go(func() {
			s.try("hitch", fmt.Sprint("w", i), "-c", "scripted", "--", "--paste-dialogs", "0.03", "--seed", fmt.Sprint(i), "--slow-start", fmt.Sprint(i%4*400, "ms"))
		})
	}
	starting.Wait()
	calm, over := make(chan struct{}), make(chan struct{})
	for i, name := range m.names {
		senders.Go(func() { m.sender(rand.New(rand.NewPCG(1, uint64(i))), messages/agentCount) })
		users.Go(func() { m.user(rand.New(rand.NewPCG(2, uint64(i))), name, calm, over) })
	}
	senders.Wait()
	for left := math.MaxInt; left > 0; { // patience is for each step of progress
		before := left
		s.until("the queues to shrink", func() (any, bool) {
			left = 0
			for _, agent := range decode[command.AgentList](s.run("roster", "--json")) {
				left += agent.Queued
			}
			return left, left < before
		})
	}
	close(calm)
	for range 2 { // the last turns may relay more
		for _, name := range m.names {
			s.untilPrints([]string{"wait", name, "--timeout", "1s"}, name+" idle\n")
		}
	}
	close(over)
	users.Wait()
	return m
}

func (m *storm) sender(random *rand.Rand, count int) {
	for range count {
		text := "plain"
		switch roll := random.IntN(100); {
		case roll < 3:
			text = "<<ask:true>>"
		case roll < 6:
			text = "<<slow:0.3>>"
		case roll < 16:
			text = "<<sh:ggboss send " + m.names[random.IntN(len(m.names))] + " relayed>>"
		case roll < 19:
			text = strings.Repeat("a long message\n", 100)
		}
		if o := m.try("send", m.names[random.IntN(len(m.names))], text); o.exit != 0 && o.exit != 5 {
			m.Errorf("send exits %d: %s", o.exit, o.stderr)
		}
	}
}

func (m *storm) user(random *rand.Rand, name string, calm, over <-chan struct{}) {
	const draft = "DRAFT"
	pace, drafting := time.NewTicker(250*time.Millisecond), false
	defer pace.Stop()
	for {
		select {
		case <-over:
			return
		case <-pace.C:
		}
		var status command.AgentStatus
		_ = json.Unmarshal([]byte(m.try("status", name, "--json").stdout), &status)
		roll := random.IntN(100)
		select {
		case <-calm:
			roll = 100
		default:
		}
		switch {
		case status.Question != nil:
			if m.try("answer", name, "2", "--question", status.Question.ID).exit == 0 {
				m.answers.Add(1)
			}
		case drafting:
			m.try("keys", name, "C-u")
			box := m.try("capture", name, "--composer")
			drafting = box.exit != 0 || strings.Contains(box.stdout, draft)
		case roll < 3:
			drafting = m.try("keys", name, "--text", draft).exit == 0
			m.drafts.Add(1)
		case roll < 20 && status.State == agents.Working:
			m.try("interrupt", name)
			m.interrupts.Add(1)
		}
	}
}

// check holds what each agent was given against the log, and returns the number of messages.
func (m *storm) check() (count int) {
	m.Helper()
	queued := map[string][]agents.MessageID{}
	for _, event := range m.events("--type", "message_queued") {
		queued[string(event.Agent)] = append(queued[string(event.Agent)], event.ID)
		count++
	}
	for _, name := range m.names {
		prompts := strings.Join(m.records(name, scripted.Prompted), "\n")
		if got := agents.EnvelopesIn(prompts); !slices.Equal(got, queued[name]) {
			m.Errorf("%s got %d messages, and %d were sent; lost, doubled or out of order:\n%.2000s\n%.2000s", name, len(got), len(queued[name]), fmt.Sprint(got), fmt.Sprint(queued[name]))
		}
		equal(m, "a draft in a prompt of "+name, strings.Contains(prompts, "DRAFT"), false)
		equal(m, "an Enter in a dialog of "+name, slices.Contains(m.records(name, scripted.DialogKey), "Enter"), false)
	}
	return count
}

func TestNoMessageIsLostDoubledOrTypedIntoADialog(t *testing.T) {
	m := runStorm(start(t), 4, 120)
	if count := m.check(); count < 120 || m.answers.Load() == 0 {
		t.Errorf("%d messages met %d dialogs", count, m.answers.Load())
	}
}

func BenchmarkMessagesInAStorm(b *testing.B) {
	for b.Loop() {
		m := runStorm(startIn(b, b.TempDir()), 20, 10_000)
		b.ReportMetric(float64(m.check()), "messages")
		b.ReportMetric(float64(len(m.events("--type", "message_unverified"))), "unverified")
		b.ReportMetric(float64(m.answers.Load()), "dialogs")
		b.ReportMetric(float64(m.drafts.Load()), "drafts")
		b.ReportMetric(float64(m.interrupts.Load()), "interrupts")
	}
}
