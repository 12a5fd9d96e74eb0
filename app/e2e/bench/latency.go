package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	typingTime = 2500 * time.Millisecond
	calls      = 30
	callGap    = 10 * time.Millisecond
)

// echo times keys while some hidden panes print as fast as they can. Their output
// is measured too, since starving them would buy a quick echo.
func echo(metric string, flooders int) func(*trial) {
	return func(t *trial) {
		// The screen is full, so that a needless repaint has its cost.
		scripts := []string{script(printText("burst"), t.become())}
		for range flooders {
			scripts = append(scripts, script(waitAtGate, tally("flooding"), "while "+printText("burst"), "do "+tally("bursts"), "done"))
		}
		t.start(zoomed, scripts...)
		t.release(flooders)
		t.awaitCount("flooding", flooders)
		t.drain(2 * settleTime)
		before, began := t.count("bursts"), time.Now()
		for i := 0; time.Since(began) < typingTime; i++ {
			key := byte('a' + i%26)
			t.time(metric, func() { t.await(string(rune(key)), keyMark(key)) })
			// Uneven gaps keep the keys out of step with any frame timer.
			t.drain(15*time.Millisecond + rand.N(20*time.Millisecond))
		}
		t.record(metric+".moved", float64(t.count("bursts")-before)*burstLines*plainLineBytes/1e6/time.Since(began).Seconds())
	}
}

func coldStart(t *trial) {
	t.time("start", func() { t.start(zoomed, script(sayReady, hold)) })
}

// timeCalls times whole processes, from start to exit, as a caller meets them.
func timeCalls(t *trial, metric string, call func(i int)) {
	for i := range calls {
		t.drain(callGap)
		t.time(metric, func() { call(i) })
	}
}

func control(t *trial) {
	t.start(zoomed, script(sayReady, hold))
	timeCalls(t, "capture", func(int) { t.checkPane(0, readyMark, 0) })
}

// hook reports an agent's tool calls. The nearest thing in tmux is to set an
// option of the pane.
func hook(t *trial) {
	t.start(zoomed, script(sayReady, hold))
	events := []string{"ToolStart", "ToolEnd"}
	if _, is := t.mux.(tmux); is {
		timeCalls(t, "hook", func(i int) { t.run("set", "-p", "-t", "%0", "@state", events[i%2]) })
		return
	}
	// The server heeds a hook only if it comes with an agent's environment.
	t.run("hitch", "agent", "-c", "scripted")
	environ, err := os.ReadFile(procFile(int(gjson.Get(t.run("status", "agent", "--json"), "pid").Int()), "environ"))
	t.check(err)
	env := strings.Split(strings.TrimSuffix(string(environ), "\x00"), "\x00")
	timeCalls(t, "hook", func(i int) {
		const payload = `{"hook_event_name":%q,"session_id":"bench","tool_name":"Shell","tool_use_id":"t%d","tool_input":{"command":"ls"}}`
		cmd := t.command("hook")
		cmd.Env, cmd.Stdin = env, strings.NewReader(fmt.Sprintf(payload, events[i%2], i/2))
		t.output(cmd)
	})
	// A hook succeeds whatever happens, so only the log shows that it arrived.
	log, err := os.ReadFile(filepath.Join(t.home, "teams", "main", "events.jsonl"))
	t.check(err)
	if heard := strings.Count(string(log), `"type":"tool_`); heard != calls {
		t.failf("the log holds %d of %d hooks", heard, calls)
	}
}
