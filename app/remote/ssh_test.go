package remote

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ggboss/config"
)

func TestEveryLoginShellFindsTheBridge(t *testing.T) {
	home, team := filepath.Join(t.TempDir(), "my home"), guestTeam(config.Team{Home: "/a home", Name: "main"})
	install := exec.Command("/bin/sh", "-ec", `mkdir -p "$0"; printf '#!/bin/sh\necho "ran $*"' >"$0/ggboss"; chmod +x "$0/ggboss"`, filepath.Join(home, ".local", "bin"))
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	args := sshArgs("box", team)
	for _, name := range []string{"sh", "bash", "zsh", "fish"} {
		t.Run(name, func(t *testing.T) {
			shell, err := exec.LookPath(name)
			if err != nil {
				t.Skip(err)
			}
			cmd := exec.Command(shell, "-c", args[len(args)-1]) // as sshd runs it
			cmd.Env, cmd.Stderr = []string{"HOME=" + home, "SHELL=" + shell, "PATH=/usr/bin:/bin"}, os.Stderr
			if output, err := cmd.Output(); !strings.HasSuffix(string(output), "ran bridge "+team+"\n") {
				t.Errorf("it printed %q: %v", output, err)
			}
		})
	}
}

// The first link would otherwise be the master of all others, and its end would be theirs.
func TestALinkUsesTheUsersControlMasterButIsNeverOne(t *testing.T) {
	if _, err := exec.LookPath("ssh"); err != nil {
		t.Skip("OpenSSH is not installed")
	}
	settings := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(settings, []byte("ControlMaster auto\nControlPath /shared-socket\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	resolved, err := exec.Command("ssh", append([]string{"-G", "-F", settings}, sshArgs("box", "main")...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{"controlmaster false\n", "controlpath /shared-socket\n"} {
		if !strings.Contains(string(resolved), line) {
			t.Errorf("ssh's settings lack %q:\n%s", line, resolved)
		}
	}
}
