package client

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"ggboss/app/wire"
	"ggboss/config"
)

// Bridge is what ssh runs on a host. It joins its standard streams to a team's server there, which it starts if need be.
func Bridge(args []string) error {
	if len(args) == 1 && args[0] == printEnv {
		_, err := os.Stdout.WriteString(envMark + strings.Join(os.Environ(), "\x00") + envMark)
		return err
	}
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
	caller.Version, caller.Env = wire.Version, interactive(caller.Env, caller.Program)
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

const printEnv, envMark = "--env", "\x00ggboss\x00"

// interactive returns an environment as the user's shell has it at a prompt, since .bashrc and .zshrc often set the
// PATH and keys. That shell is kept off the link. If it hangs or turns into another program, the login's environment stands.
func interactive(env config.Environment, self string) config.Environment {
	const patience, selfVar = 10 * time.Second, "GGBOSS_SELF"
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, env.Shell(), "-i", "-c", `exec "$`+selfVar+`" `+wire.BridgeCommand+" "+printEnv)
	cmd.Env, cmd.SysProcAttr, cmd.WaitDelay = env.With(selfVar, self), &syscall.SysProcAttr{Setsid: true}, 100*time.Millisecond
	output, _ := cmd.Output() // only the marks tell whether it has worked
	if parts := strings.Split(string(output), envMark); len(parts) == 3 {
		return config.Environment(strings.Split(parts[1], "\x00")).Without(selfVar)
	}
	return env
}
