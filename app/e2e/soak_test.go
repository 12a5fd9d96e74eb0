package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"ggboss/agents"
	"ggboss/agents/journal"
	"ggboss/app/client"
	"ggboss/app/command/teamcmd"
	"ggboss/app/scripted"
	"ggboss/vt"
)

var soakTime = flag.Duration("soak", 30*time.Minute, "how long BenchmarkSoakAHundredAgents runs")

// killStorm is a storm beside a boss with a backlog, under a server that is killed at random
// moments, also while it takes over. It returns how long each server took to answer.
func killStorm(s *session, agentCount, kills int) (m *storm, returns []time.Duration) {
	s.boss()
	tasks := kills
	for i := range tasks {
		s.addTask([]string{"api", "web"}[i%2], fmt.Sprint("number ", i, "."), "<<slow:0.6>>"+done)
	}
	pids := ""
	m = runStorm(s, agentCount, agentCount, func() {
		pids = s.pids()
		s.use(tool("dispatch_pending"))
		for random, last := rand.New(rand.NewPCG(3, 4)), 0; kills > 0; kills-- {
			pid := 0
			s.until("a new server", func() (any, bool) { pid = client.ServerPID(s.team()); return pid, pid != 0 && pid != last })
			<-time.After(time.Duration(random.Float64() * random.Float64() * float64(2*time.Second)))
			s.must(syscall.Kill(pid, syscall.SIGKILL))
			if killed := time.Now(); kills%2 == 1 {
				s.until("an answer", func() (any, bool) { return nil, s.info().PID != pid })
				returns = append(returns, time.Since(killed))
			}
			last = pid
		}
	})
	for i := range tasks { // patience is for each of them
		s.until(fmt.Sprint("task ", i), func() (any, bool) { task := s.tasks()[i]; return task, task.Status.Finished() })
	}
	s.tasksAre(strings.TrimSpace(strings.Repeat("done ", tasks)))
	given := strings.Join(append(s.records("api", scripted.Prompted), s.records("web", scripted.Prompted)...), "\n")
	for i := range tasks {
		equal(s, fmt.Sprint("the times that task ", i, " was sent"), strings.Count(given, fmt.Sprint("number ", i, ".")), 1)
	}
	s.wait("boss", agents.Idle)
	equal(s, "the turns that the boss was told of", strings.Count(strings.Join(s.records("boss", scripted.Prompted), ""), "[event:worker_turn_complete]"), tasks)
	equal(s, "the processes", s.pids(), pids)
	return m, returns
}

func TestKillsAtRandomMomentsLoseNothing(t *testing.T) {
	m, _ := killStorm(start(t), 2, 8)
	m.check()
}

func BenchmarkSoakKills(b *testing.B) {
	for b.Loop() {
		m, returns := killStorm(startIn(b, b.TempDir()), 8, 200)
		slices.Sort(returns)
		b.ReportMetric(float64(m.check()), "messages")
		b.ReportMetric(float64(len(m.events("--type", "message_unverified"))), "unverified")
		b.ReportMetric(float64(m.answers.Load()), "dialogs")
		b.ReportMetric(float64(returns[len(returns)/2].Milliseconds()), "ms-to-return-p50")
		b.ReportMetric(float64(returns[len(returns)-1].Milliseconds()), "ms-to-return-max")
	}
}

// BenchmarkSoakAHundredAgents fails if the last third of the run needs much more than the middle one.
func BenchmarkSoakAHundredAgents(b *testing.B) {
	const agentCount, looks = 100, 30
	for b.Loop() {
		s := startIn(b, b.TempDir())
		s.write(s.home.Path("config.toml"), "history = 1000\n") // so that it is full within the first third
		for i := range agentCount {
			s.hitch(fmt.Sprint("w", i))
		}
		var load sync.WaitGroup
		stop := time.Now().Add(*soakTime)
		each := func(pace time.Duration, seed uint64, do func(name string, random *rand.Rand)) {
			load.Go(func() {
				for random, tick := rand.New(rand.NewPCG(5, seed)), time.Tick(pace); (<-tick).Before(stop) && !b.Failed(); {
					do(fmt.Sprint("w", random.IntN(agentCount)), random)
				}
			})
		}
		each(100*time.Millisecond, 1, func(name string, _ *rand.Rand) { s.run("send", name, "<<sh:seq 40>><<slow:0.5>><<say:done>>") })
		each(2*time.Second, 2, func(name string, random *rand.Rand) {
			w := s.attach([]vt.Size{large, desk}[random.IntN(2)], name)
			if random.IntN(2) == 0 {
				w.presses("C-b", "d").ends(0)
			}
			w.process.Close()
		})
		each(10*time.Second, 3, func(string, *rand.Rand) {
			s.hitch("passing")
			s.run("drop", "passing")
		})
		var samples []teamcmd.ServerInfo
		for tick := time.Tick(*soakTime / looks); len(samples) < looks; {
			<-tick
			samples = append(samples, s.info())
		}
		load.Wait()
		equal(s, "the server", samples[looks-1].PID, samples[0].PID)
		for unit, figure := range map[string]func(teamcmd.ServerInfo) float64{
			"heap-MiB":    func(i teamcmd.ServerInfo) float64 { return float64(i.HeapBytes) / (1 << 20) },
			"goroutines":  func(i teamcmd.ServerInfo) float64 { return float64(i.Goroutines) },
			"descriptors": func(i teamcmd.ServerInfo) float64 { return float64(i.Descriptors) },
		} {
			var thirds []float64
			for third := range slices.Chunk(samples, looks/3) {
				sum := 0.0
				for _, sample := range third {
					sum += figure(sample)
				}
				thirds = append(thirds, sum/float64(len(third)))
				b.ReportMetric(thirds[len(thirds)-1], fmt.Sprint(unit, "-", len(thirds)))
			}
			if thirds[2] > 1.1*thirds[1] {
				b.Errorf("%s do not level off: %.1f", unit, thirds)
			}
		}
		b.ReportMetric(float64(len(s.events("--type", "message_delivered"))), "messages")
	}
}

// writeLog writes a team of 100 agents' turns, as a server would, or else with no record of the state.
func writeLog(s *session, path string, events int, withStates bool) {
	log, err := journal.Open(path)
	s.must(err)
	var state agents.Team
	serial := int64(0)
	add := func(e agents.Event) {
		if withStates && serial > 0 && log.StateDue() {
			s.must(log.Append(agents.Event{Type: agents.TeamState, At: time.Now(), Serial: serial, Agents: state.Agents}))
		}
		serial++
		e.Serial, e.At = serial, time.Now()
		s.must(log.Append(e))
		state = agents.Apply(state, e)
	}
	add(agents.Event{Type: agents.TeamStarted})
	for i := 0; serial < int64(events); i++ {
		name, id := agents.Name(fmt.Sprint("w", i%100)), agents.MessageID(agents.NewID())
		if i < 100 {
			add(agents.Event{Type: agents.AgentHitched, Agent: name, Spec: &agents.Spec{Name: name, Collar: "scripted", Dir: s.dir}})
		}
		add(agents.Event{Type: agents.MessageQueued, Agent: name, ID: id, Message: &agents.Message{ID: id, Text: "Run the tests again."}})
		add(agents.Event{Type: agents.TurnStarted, Agent: name})
		add(agents.Event{Type: agents.MessageDelivered, Agent: name, ID: id})
		add(agents.Event{Type: agents.TurnEnded, Agent: name, Ending: &agents.Ending{Outcome: agents.Completed, Reply: "They pass."}})
		add(agents.Event{Type: agents.StateChanged, Agent: name, Reading: &agents.Reading{State: agents.Idle, Detail: fmt.Sprint("round ", i/100)}})
	}
	s.must(log.Close())
}

func BenchmarkSoakAMillionEvents(b *testing.B) {
	for name, withStates := range map[string]bool{"as-written": true, "with-no-states": false} {
		b.Run(name, func(b *testing.B) {
			s := startIn(b, b.TempDir())
			path, size := s.path("events.jsonl"), int64(0)
			writeLog(s, path, 1_000_000, withStates)
			for b.Loop() {
				s.run("replay", path).prints("w99", "round 1999")
			}
			for _, file := range []string{path, journal.Earlier(path)} {
				if info, err := os.Stat(file); err == nil {
					size += info.Size()
				}
			}
			b.ReportMetric(float64(size>>20), "MiB-kept")
		})
	}
}
