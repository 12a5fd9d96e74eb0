package client

import (
	"errors"
	"io"
	"os"

	"ggboss/app/wire"
)

// Bridge is what ssh runs on a host. It joins its standard streams to a team's server there, which it starts if need be.
func Bridge(args []string) error {
	if len(args) != 1 {
		return errors.New("a bridge is started by a team on another machine; see ggboss help hitch")
	}
	caller, err := NewCaller([]string{"ggboss", wire.BridgeCommand}, args[0])
	if err != nil {
		return err
	}
	conn, err := dialOrStart(caller.Place)
	if err != nil {
		return err
	}
	caller.Version = wire.Version
	if _, err := os.Stdout.WriteString("\n" + wire.Greeting + "\n"); err != nil {
		return err
	}
	if err := conn.SendJSON(wire.RequestFrame, caller.Request); err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(conn.Socket, os.Stdin)
		_ = conn.Close()
	}()
	_, _ = io.Copy(os.Stdout, conn.Socket) // either end's going is the link's end
	return nil
}
