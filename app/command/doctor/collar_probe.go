package doctor

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/journal"
	"ggboss/app/command/agentcmd"
)

const (
	probeName   = "probe"
	probePrompt = "This is a check of the terminal. Use no tool, and answer with the one word ok."
)

// prober takes one agent through a launch and a turn, by the commands that a user has.
type prober struct {
	*CollarCheck
	cli  *collar.Collar
	team privateTeam

	launch, trust, hook, composer, submit, boundary Probe
	// waitsFor is what the CLI asks of a person.
	waitsFor string
}

func newProber(k *CollarCheck, cli *collar.Collar, team privateTeam) *prober {
	probe := func(name string) Probe { return Probe{name, Undecided, "not reached"} }
	return &prober{
		CollarCheck: k, cli: cli, team: team,
		launch: probe("launch"), trust: probe("trust-prompt"), hook: probe("hook-fires"),
		composer: probe("composer-detect"), submit: probe("submit"), boundary: probe("turn-boundary"),
	}
}

func (p *prober) probes() []Probe {
	return []Probe{p.launch, p.trust, p.hook, p.composer, p.submit, p.boundary}
}

func (p *Probe) is(status Verdict, format string, args ...any) {
	p.Status, p.Detail = status, fmt.Sprintf(format, args...)
}

func (p *prober) run(ctx context.Context) {
	prompted := p.probeLaunch(ctx) && p.probeTurn(ctx)
	heard := false
	err := journal.Read(p.team.Place.Log(), func(event agents.Event, _ []byte) {
		heard = heard || event.Type == agents.ConversationKnown || event.Type == agents.TurnStarted // in a pane, only hooks cause these
	})
	switch {
	case err != nil:
		p.hook.is(Undecided, "%v", err)
	case heard:
		p.hook.is(Pass, "a hook reached ggboss")
	case len(p.cli.Hooks.Events) == 0:
		p.hook.is(Undecided, "the collar has no hooks")
	case prompted && p.waitsFor == "":
		p.hook.is(Fail, "no hook reached ggboss; see that the CLI is given {hooks} or {hook}, and that its hooks are on")
	}
}

func (p *prober) status(ctx context.Context) agentcmd.AgentStatus {
	status, _ := ask[agentcmd.AgentStatus](ctx, p.team, "status", probeName) // with no agent, it has no state
	return status
}

// probeLaunch reports whether the CLI is ready for a prompt.
func (p *prober) probeLaunch(ctx context.Context) bool {
	booting, cancel := context.WithTimeout(ctx, p.Timeout.Duration)
	defer cancel()
	argv := []string{"hitch", probeName, "--collar=" + p.cli.Name, "--size=100x30"}
	if p.Dir != "" {
		argv = append(argv, "--dir="+p.Dir)
	}
	if p.Model != "" {
		argv = append(argv, "--model="+p.Model)
	}
	_, err := ask[agentcmd.AgentInfo](booting, p.team, argv...)
	status := p.status(ctx)
	if status.State == "" {
		p.launch.is(Fail, "%v", err)
		return false
	} else if status.State.Ended() {
		p.launch.is(Fail, "%s", status.Why)
		return false
	}
	p.launch.is(Pass, "it runs in %s", status.Dir)
	switch {
	case !p.cli.Pane.Composer.Known():
		p.composer.is(Undecided, "the collar describes no composer, so only the user types in its pane")
	case status.State == agents.Blocked || status.State == agents.Limited:
		p.waitsFor = status.Detail
		p.trust.is(Pass, "recognised and left unanswered: %s", status.Detail)
	case status.State != agents.Idle:
		p.trust.is(Undecided, "no rule of pane.screens matches")
		p.composer.is(Fail, "nothing on screen matches pane.composer, and the state is %s", status.State)
	default:
		p.trust.is(Undecided, "none was shown; -d with a new folder brings one up")
		p.probeComposer(ctx)
	}
	return p.composer.Status == Pass
}

func (p *prober) probeComposer(ctx context.Context) {
	box, err := ask[agentcmd.Captured](ctx, p.team, "capture", probeName, "--composer")
	if draft := strings.TrimSpace(box.Text()); err != nil {
		p.composer.is(Fail, "%v", err)
	} else if draft != "" {
		p.composer.is(Fail, "the empty box reads as the draft %q; match that with pane.composer.placeholder", draft)
	} else {
		p.composer.is(Pass, "found, and empty")
	}
}

// probeTurn reports whether the prompt may have been submitted.
func (p *prober) probeTurn(ctx context.Context) bool {
	sent, err := ask[agentcmd.Sent](ctx, p.team, "send", probeName, "--wait", "--timeout="+p.Timeout.String(), probePrompt)
	status := p.status(ctx)
	if status.State == agents.Blocked || status.State == agents.Limited {
		p.waitsFor = "is " + status.Summary()
	}
	switch {
	case sent.Receipt == agents.Delivered:
		p.submit.is(Pass, "a hook confirmed the message")
		p.judgeBoundary(sent, err, status)
	case p.waitsFor != "":
		p.submit.is(Undecided, "it %s", p.waitsFor)
	case sent.Receipt == agents.Unverified && !p.cli.Hears(collar.Prompted):
		p.submit.is(Undecided, "unverified: %s", sent.Reason)
	default:
		p.submit.is(Fail, "%s: %s", cmp.Or(sent.Receipt, "not sent"), cmp.Or(sent.Reason, fmt.Sprint(err)))
	}
	return sent.Receipt != "" && sent.Receipt != agents.Queued
}

func (p *prober) judgeBoundary(sent agentcmd.Sent, err error, status agentcmd.AgentStatus) {
	switch {
	case err == nil && sent.Reply != nil && *sent.Reply != "":
		p.boundary.is(Pass, "the turn ended with %.60q", *sent.Reply)
	case p.waitsFor != "":
		p.boundary.is(Undecided, "it %s", p.waitsFor)
	case sent.Reply == nil:
		p.boundary.is(Fail, "no end was seen within %s, and it is %s", p.Timeout, status.Summary())
	case err != nil:
		p.boundary.is(Fail, "%v", err)
	default:
		p.boundary.is(Fail, "the turn ended, but no answer was read; see the stop hook's text, or transcript.reply")
	}
}
