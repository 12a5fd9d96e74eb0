package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"ggboss/app/wire"
	"ggboss/config"
)

// maxTries is how many servers in a row may die under one command, each within steadyTime.
const maxTries, steadyTime = 50, time.Second

// errLost says that the server is gone. Its keeper holds the socket, and starts another.
var errLost = failure{errors.New("the server went away before it answered; see debug.log"), wire.ExitUnknown}

// errEnded says that the keeper has gone too.
var errEnded = failure{errors.New("the team ended before it answered; ggboss continue brings it back"), wire.ExitUnknown}

// newID is agents.NewID, whose package would cost every command the fast path.
func newID() string { return fmt.Sprintf("%012x", rand.Uint64()>>16) }

// ask sends a request, and again to the next server if that one dies. The connection is left open.
func ask(ctx context.Context, place config.Team, request wire.Request, dial func(config.Team) (*wire.Conn, error)) (*wire.Conn, wire.Reply, error) {
	request.Version, request.Release, request.ID = wire.Version, wire.Release, newID()
	var typed input
	for quickLosses := 0; quickLosses < maxTries; quickLosses++ {
		began := time.Now()
		conn, err := dial(place)
		if err != nil && request.Again {
			return nil, wire.Reply{}, errEnded
		} else if err != nil {
			return nil, wire.Reply{}, err
		}
		stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
		reply, err := exchange(place, conn, request, &typed)
		if stop(); err == nil {
			return conn, reply, nil
		}
		if _ = conn.Close(); !errors.Is(err, errLost) || ctx.Err() != nil {
			return nil, reply, err
		}
		if time.Since(began) > steadyTime {
			quickLosses = 0
		}
		dial, request.Again = Dial, true
	}
	return nil, wire.Reply{}, errLost
}

func exchange(place config.Team, conn *wire.Conn, request wire.Request, input *input) (reply wire.Reply, err error) {
	if err := conn.SendJSON(wire.RequestFrame, request); errors.As(err, new(*os.PathError)) {
		return reply, errLost
	} else if err != nil {
		return reply, fmt.Errorf("send the command: %w", err)
	}
	if err := awaitReply(place, conn, input, &reply); err != nil {
		return reply, err
	}
	if reply.Closing {
		_, _, _ = conn.Receive() // returns when the server has exited
	}
	return reply, nil
}

// Call sends a request to a running team. Ending ctx withdraws it.
func Call(ctx context.Context, place config.Team, request wire.Request) (wire.Reply, error) {
	conn, reply, err := ask(ctx, place, request, Dial)
	if err == nil {
		_ = conn.Close()
	}
	return reply, err
}

func awaitReply(place config.Team, conn *wire.Conn, input *input, reply *wire.Reply) error {
	for {
		if err := awaitFrame(place, conn); err != nil {
			return err
		}
		switch kind, payload, err := conn.Receive(); {
		case err != nil:
			return errLost
		case kind == wire.StdoutFrame:
			_, _ = os.Stdout.Write(payload) // the result's own write reports a failure
		case kind == wire.StderrFrame:
			_, _ = os.Stderr.Write(payload)
		case kind == wire.WantInputFrame:
			go input.sendTo(conn)
		case json.Unmarshal(payload, reply) != nil:
			return errLost
		default:
			return nil
		}
	}
}
