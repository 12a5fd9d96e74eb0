package team

import (
	"bytes"
	"context"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"ggboss/agents"
	"ggboss/config"
	"ggboss/vt"
)

func TestAPanicEndsOnlyItsOwnPane(t *testing.T) {
	place, log := config.Team{Home: config.Home(t.TempDir()), Name: "main"}, new(bytes.Buffer)
	if err := os.MkdirAll(place.Path(), 0o700); err != nil {
		t.Fatal(err)
	}
	team, err := New(Options{Place: place, Config: config.Default, Log: slog.New(slog.NewTextHandler(log, nil)), Palette: func() vt.Palette { panic("planted") }})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = team.Stop() }()
	for name, script := range map[agents.Name]string{"calm": "read _; exit 7", "broken": `printf '\033]11;?\007'; cat`} {
		if err := team.Hitch(Hitch{Spec: agents.Spec{Name: name, Dir: "/", Args: []string{"sh", "-c", script}}, Env: os.Environ()}); err != nil {
			t.Fatal(err)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if broken, err := team.AwaitAgent(ctx, "broken", func(a *agents.Agent) bool { return a.State == agents.Failed }); err != nil {
		t.Fatalf("the broken pane is %+v: %v", broken, err)
	}
	if !strings.Contains(log.String(), "planted") {
		t.Errorf("the debug log has %q", log.String())
	}
	if err := team.Pane("calm").Type([]byte("\r")); err != nil {
		t.Fatal(err)
	}
	if calm, err := team.AwaitAgent(ctx, "calm", func(a *agents.Agent) bool { return a.Detail == "exit status 7" }); err != nil {
		t.Errorf("the other pane is %+v: %v", calm, err)
	}
}
