package client

import (
	"errors"
	"fmt"
	"time"

	"ggboss/app/wire"
	"ggboss/config"
	"ggboss/vt/proc"
)

// ErrFrozen is the cause when a server is there, and answers nothing.
var ErrFrozen = errors.New("does not answer")

// A command may rightly take hours, so silence alone proves nothing. A server is frozen if it is
// stopped, or if it leaves a second request, which takes no work, unanswered for probeTime.
const lookInterval, probeTime = time.Second, 20 * time.Second

// awaitFrame returns when there is something to receive, or when it is clear that nothing will come.
func awaitFrame(place config.Team, conn *wire.Conn) error {
	var probe *wire.Conn
	defer func() {
		if probe != nil {
			_ = probe.Close()
		}
	}()
	var stopped, absent, unanswered time.Duration
	for waited := lookInterval; !conn.Await(lookInterval); waited += lookInterval {
		pid := ServerPID(place)
		stopped, absent = lasts(stopped, proc.Stopped(pid)), lasts(absent, !proc.Alive(pid))
		if probe != nil && probe.Await(time.Millisecond) {
			_ = probe.Close()
			probe = nil
		}
		if probe == nil && waited%startTime == 0 {
			probe = sendProbe(place)
		}
		unanswered = lasts(unanswered, probe != nil)
		switch {
		case absent > startTime && pid != 0:
			return failure{fmt.Errorf("the server of the team %s has ended and cannot start again; its agents run on; the cause is in %s",
				place.Name, place.Home.Path("debug.log")), wire.ExitUnknown}
		case stopped > lookInterval:
			return frozen(place, fmt.Sprintf("it is stopped, and kill -CONT %d continues it", pid))
		case unanswered > probeTime:
			return frozen(place, fmt.Sprintf("kill -9 %d has a new one take over", pid))
		}
	}
	return nil
}

// lasts counts in looks, so that a machine's sleep adds nothing.
func lasts(so time.Duration, holds bool) time.Duration {
	if holds {
		return so + lookInterval
	}
	return 0
}

// sendProbe sends a hook of no launch, which every release answers under the team's lock.
func sendProbe(place config.Team) *wire.Conn {
	conn, err := Dial(place)
	if err != nil {
		return nil
	}
	_ = conn.SendJSON(wire.RequestFrame, wire.Request{Argv: []string{wire.HookCommand}}) // a broken connection counts as an answer
	return conn
}

func frozen(place config.Team, wayOut string) error {
	const text = "the server of the team %s %w, and may yet carry this command out; %s, or ggboss down %[1]s ends the team"
	return failure{fmt.Errorf(text, place.Name, ErrFrozen, wayOut), wire.ExitUnknown}
}
