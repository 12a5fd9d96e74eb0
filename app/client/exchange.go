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
	"ggboss/vt/proc"
)

// maxTries is how many servers in a row may die under one command.
const maxTries = 50

// errLost says that the server is gone. Its keeper holds the socket, and starts another.
var errLost = failure{errors.New("the server went away before it answered; see debug.log"), wire.ExitUnknown}

// errEnded says that the keeper has gone too.
var errEnded = failure{errors.New("the team ended before it answered; ggboss continue brings it back"), wire.ExitUnknown}

// newID is agents.NewID, whose package would cost every command the express path.
func newID() string { return fmt.Sprintf("%012x", rand.Uint64()>>16) }

// ask sends a request, and again to the next server if that one dies. The connection is left open.
func ask(ctx context.Context, place config.Team, request wire.Request, dial func(config.Team) (*wire.Conn, error)) (*wire.Conn, wire.Reply, error) {
	request.Version, request.Release, request.ID = wire.Version, wire.Release, newID()
	for range maxTries {
		conn, err := dial(place)
		if err != nil && request.Again {
			return nil, wire.Reply{}, errEnded
		} else if err != nil {
			return nil, wire.Reply{}, err
		}
		stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
		reply, err := exchange(place, conn, request)
		if stop(); err == nil {
			return conn, reply, nil
		}
		if _ = conn.Close(); !errors.Is(err, errLost) || ctx.Err() != nil {
			return nil, reply, err
		}
		dial, request.Again = Dial, true
	}
	return nil, wire.Reply{}, errLost
}

func exchange(place config.Team, conn *wire.Conn, request wire.Request) (reply wire.Reply, err error) {
	if err := conn.SendJSON(wire.RequestFrame, request); errors.As(err, new(*os.PathError)) {
		return reply, errLost
	} else if err != nil {
		return reply, fmt.Errorf("send the command: %w", err)
	}
	if !conn.Await(startTime) && !proc.Alive(ServerPID(place)) && !conn.Await(time.Second) && !proc.Alive(ServerPID(place)) {
		return reply, failure{fmt.Errorf("the server of the team %s has ended and cannot start again; its agents run on; the cause is in %s",
			place.Name, place.Home.Path("debug.log")), wire.ExitUnknown}
	}
	if err := awaitReply(conn, &reply); err != nil {
		return reply, errLost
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

func awaitReply(conn *wire.Conn, reply *wire.Reply) error {
	for {
		switch kind, payload, err := conn.Receive(); {
		case err != nil:
			return err
		case kind == wire.StdoutFrame:
			_, _ = os.Stdout.Write(payload) // the result's own write reports a failure
		case kind == wire.StderrFrame:
			_, _ = os.Stderr.Write(payload)
		case kind == wire.WantInputFrame:
			go func() {
				for buffer, n := make([]byte, 64<<10), 1; n > 0; {
					n, _ = os.Stdin.Read(buffer)
					_ = conn.Send(wire.InputFrame, buffer[:n]) // a broken connection shows above
				}
			}()
		default:
			return json.Unmarshal(payload, reply)
		}
	}
}
