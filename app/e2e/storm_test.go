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
	"ggboss/app/command/agentcmd"
	"ggboss/app/scripted"
)

// storm is messages among scripted agents that open dialogs and start slowly,
// while a user types drafts, answers and interrupts at random.
type storm struct {
	*session
	names                             []string
	sent, drafts, interrupts, answers atomic.Int64
}

// runStorm goes on sending for as long as meanwhile runs, and sends at least that many messages.
func runStorm(s *session, agentCount, messages int, meanwhile func()) *storm {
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
	enough, calm, over := make(chan struct{}), make(chan struct{}), make(chan struct{})
	for i, name := range m.names {
		senders.Go(func() { m.sender(rand.New(rand.NewPCG(1, uint64(i))), messages/agentCount, enough) })
		users.Go(func() { m.user(rand.New(rand.NewPCG(2, uint64(i))), name, calm, over) })
	}
	meanwhile()
	close(enough)
	senders.Wait()
	for left := math.MaxInt; left > 0; { // patience is for each step of progress
		before := left
		s.until("the queues to shrink", func() (any, bool) {
			left = 0
			for _, agent := range decode[agentcmd.AgentList](s.run("roster", "--json")) {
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

func (m *storm) sender(random *rand.Rand, count int, enough <-chan struct{}) {
	for pace := time.Tick(300 * time.Millisecond); ; count-- {
		if count <= 0 {
			select {
			case <-enough:
				return
			case <-pace:
			}
		}
		m.sent.Add(1)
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
		var status agentcmd.AgentStatus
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
			drafting = m.try("keys", name, "--text", draft).exit != 3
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
	queued, fromUser := map[string][]agents.MessageID{}, int64(0)
	for _, event := range m.events("--type", "message_queued") {
		if !slices.Contains(m.names, string(event.Agent)) {
			continue
		}
		if slices.Contains(queued[string(event.Agent)], event.ID) {
			m.Errorf("message %s was taken twice", event.ID)
		}
		queued[string(event.Agent)] = append(queued[string(event.Agent)], event.ID)
		if count++; event.Message.From.Origin == agents.SelfDeclared {
			fromUser++
		}
	}
	equal(m, "the user's messages in the log", fromUser, m.sent.Load())
	for _, name := range m.names {
		prompts := strings.Join(m.records(name, scripted.Prompted), "\n")
		if got := agents.EnvelopesIn(prompts); !slices.Equal(got, queued[name]) {
			at := 0
			for at < min(len(got), len(queued[name])-1) && got[at] == queued[name][at] {
				at++
			}
			m.Errorf("%s got %d messages of %d; one is lost, doubled or out of order:\n%s", name, len(got), len(queued[name]), m.story(name, queued[name][at]))
		}
		equal(m, "a draft in a prompt of "+name, strings.Contains(prompts, "DRAFT"), false)
		equal(m, "an Enter in a dialog of "+name, slices.Contains(m.records(name, scripted.DialogKey), "Enter"), false)
	}
	return count
}

// story is an agent's part of the log around a message's delivery, with each new server.
func (m *storm) story(name string, id agents.MessageID) (story string) {
	left := 0
	for _, e := range m.events() {
		if e.ID == id && e.Type == agents.MessageTyping {
			left = 15
		}
		if left > 0 && (string(e.Agent) == name || e.Type == agents.TeamState) {
			left--
			story += fmt.Sprintln(e.At.Format(time.StampMicro), e.Type, e.ID, e.Reason, e.Source, e.Reading)
		}
	}
	return story
}

func TestNoMessageIsLostDoubledOrTypedIntoADialog(t *testing.T) {
	m := runStorm(start(t), 4, 120, func() {})
	if count := m.check(); count < 120 || m.answers.Load() == 0 {
		t.Errorf("%d messages met %d dialogs", count, m.answers.Load())
	}
}

func BenchmarkMessagesInAStorm(b *testing.B) {
	for b.Loop() {
		m := runStorm(startIn(b, b.TempDir()), 20, 10_000, func() {})
		b.ReportMetric(float64(m.check()), "messages")
		b.ReportMetric(float64(len(m.events("--type", "message_unverified"))), "unverified")
		b.ReportMetric(float64(m.answers.Load()), "dialogs")
		b.ReportMetric(float64(m.drafts.Load()), "drafts")
		b.ReportMetric(float64(m.interrupts.Load()), "interrupts")
	}
}
