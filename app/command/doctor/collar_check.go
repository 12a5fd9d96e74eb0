package doctor

import (
	"context"
	"errors"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/app/command"
	"ggboss/app/command/agentcmd"
	"ggboss/config"
)

// CollarCheck tries a collar against its CLI.
type CollarCheck struct {
	Name    string          `arg:"" help:"The collar."`
	Dir     string          `short:"d" help:"A folder that the CLI trusts. The default is this one."`
	Model   string          `short:"m" help:"The model that gets the one short prompt."`
	Timeout config.Duration `default:"1m" placeholder:"D" help:"How long the launch may take, and then the turn."`
}

// Verdict is what a probe found.
type Verdict string

// The verdicts. What was not put to the test is Undecided.
const (
	Pass      Verdict = "PASS"
	Fail      Verdict = "FAIL"
	Undecided Verdict = "UNKNOWN"
)

// Probe is one thing that a collar must get right.
type Probe struct {
	Name   string  `json:"name"`
	Status Verdict `json:"status"`
	Detail string  `json:"detail"`
}

// Checked is the result of collar check.
type Checked struct {
	Collar string  `json:"collar"`
	Probes []Probe `json:"probes"`
	// Screen is how the pane was left, if the check did not succeed.
	Screen []string `json:"screen,omitempty"`
}

// Text implements Result.
func (c Checked) Text() string {
	var rows [][]string
	for _, probe := range c.Probes {
		rows = append(rows, []string{string(probe.Status), probe.Name, probe.Detail})
	}
	return command.Columns("", rows) + command.When(len(c.Screen) > 0, "\nIts screen:\n"+strings.Join(c.Screen, "\n"))
}

// Do implements Command.
func (k *CollarCheck) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	cli, err := collar.Set{Home: c.Place.Home}.Get(k.Name)
	if err != nil {
		return nil, err
	} else if cli.Pane == nil {
		return nil, agents.Refuse("the collar %s has no [pane] table, so there is nothing to probe", cli.Name)
	}
	// The team's server would outlive this process, so a signal must end it in order.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	team, err := startPrivateTeam(c)
	if err != nil {
		return nil, errors.Join(err, team.end())
	}
	p := newProber(k, cli, team)
	p.run(ctx)
	if ctx.Err() != nil {
		return nil, errors.Join(errors.New("the check was interrupted"), team.end())
	}
	result := Checked{Collar: cli.Name, Probes: p.probes()}
	if slices.ContainsFunc(result.Probes, func(probe Probe) bool { return probe.Status == Fail }) {
		err = errors.New("the collar " + cli.Name + " fails its check")
	} else if p.waitsFor != "" {
		err = agents.NeedUser("%s %s; run it yourself in %s, answer there, and check again", cli.Name, p.waitsFor, c.Env.Folder(c.Dir, k.Dir))
	}
	if err != nil {
		screen, _ := ask[agentcmd.Captured](ctx, team, "capture", probeName, "40") // a CLI that was never launched has none
		result.Screen = screen.Lines
	}
	return result, errors.Join(err, team.end())
}
