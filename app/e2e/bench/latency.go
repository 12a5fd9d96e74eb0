package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

const (
	typingTime   = 2500 * time.Millisecond
	controlCalls = 30
	hookPayload  = `{"hook_event_name":"PostToolUse","session_id":"bench","tool_name":"Bash","tool_input":{"command":"ls"}}`
)

// echo times keys while some hidden panes print as fast as they can. Their output
// is measured too, since starving them would buy a quick echo.
func echo(metric string, flooders int) func(*trial) error {
	return func(t *trial) error {
		if err := startTypist(t, flooders); err != nil {
			return err
		}
		before, err := t.count("bursts")
		if err != nil {
			return err
		}
		began := time.Now()
		if err := typeKeys(t, metric); err != nil || flooders == 0 {
			return err
		}
		after, err := t.count("bursts")
		if err != nil {
			return err
		}
		if after == before {
			return errors.New("the hidden panes stood still")
		}
		t.record("echo.hidden", float64(after-before)*burstLines*plainLineBytes/1e6/time.Since(began).Seconds())
		return nil
	}
}

func startTypist(t *trial, flooders int) error {
	typist, err := paneStep("echo")
	if err != nil {
		return err
	}
	// The screen is full, so that a needless repaint has its cost.
	scripts := []string{script(printText("burst"), typist)}
	for range flooders {
		scripts = append(scripts, script(waitAtGate, printText("burst"), tally("flooding"),
			"while "+printText("burst"), "do "+tally("bursts"), "done"))
	}
	if err := t.makeGate(); err != nil {
		return err
	}
	if err := t.show(scripts...); err != nil {
		return err
	}
	if err := t.release(flooders); err != nil {
		return err
	}
	if err := t.awaitCount("flooding", flooders); err != nil {
		return err
	}
	return t.term.drain(settleTime)
}

func typeKeys(t *trial, metric string) error {
	for i, began := 0, time.Now(); time.Since(began) < typingTime; i++ {
		key := byte('a' + i%26)
		took, err := t.term.await(string(rune(key)), keyMark(key))
		if err != nil {
			return err
		}
		t.record(metric, millis(took))
		// Uneven gaps keep the keys out of step with any frame timer.
		if err := t.term.drain(15*time.Millisecond + rand.N(20*time.Millisecond)); err != nil {
			return err
		}
	}
	return nil
}

func coldStart(t *trial) error {
	began := time.Now()
	err := t.show(script(sayReady, hold))
	t.record("start", millis(time.Since(began)))
	return err
}

// control times whole processes, from start to exit, as a caller meets them.
func control(t *trial) error {
	if err := t.show(script(sayReady, hold)); err != nil {
		return err
	}
	for range controlCalls {
		if err := t.term.drain(10 * time.Millisecond); err != nil {
			return err
		}
		began := time.Now()
		text, err := t.run(t.mux.capture(0, false)...)
		t.record("capture", millis(time.Since(began)))
		if err != nil {
			return err
		}
		if !strings.Contains(text, readyMark) {
			return fmt.Errorf("the capture lacks the pane's text: %q", tail(text))
		}
	}
	if t.mux.name() == tmuxName {
		t.samples["hook"] = t.samples["capture"] // it has no cheaper way to hear from a pane
		return nil
	}
	for range controlCalls {
		if err := hook(t); err != nil {
			return err
		}
	}
	return nil
}

// hook says nothing and succeeds whatever happens. The sign that it arrived is
// that an idle server ran.
func hook(t *trial) error {
	cmd := t.command("hook")
	cmd.Env = append(cmd.Env, "GGBOSS_TEAM=main", "GGBOSS_LAUNCH=bench")
	cmd.Stdin = strings.NewReader(hookPayload)
	spent, err := t.cpuDuring(func() error {
		if err := t.term.drain(10 * time.Millisecond); err != nil {
			return err
		}
		began := time.Now()
		_, err := output(cmd)
		t.record("hook", millis(time.Since(began)))
		return errors.Join(err, t.term.drain(time.Millisecond))
	})
	if err == nil && spent == 0 {
		return errors.New("the hook did not reach the server")
	}
	return err
}
