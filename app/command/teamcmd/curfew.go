package teamcmd

import (
	"context"
	"time"

	"ggboss/agents"
	"ggboss/agents/team"
	"ggboss/app/command"
	"ggboss/app/command/agentcmd"
)

// Curfew shows or sets the team's deadline.
type Curfew struct {
	When string `arg:"" optional:"" help:"A duration such as 2h, a time such as 18:30 or 2030-01-02T18:30:00Z, or clear."`
}

// Deadline is the result of curfew.
type Deadline team.Curfew

// Text implements Result.
func (d Deadline) Text() string {
	switch {
	case d.At.IsZero():
		return "There is no curfew."
	case d.IsTold:
		return "The curfew passed on " + d.At.Local().Format("Jan 2 at 15:04") + ", and the agents were told."
	}
	return "The curfew is on " + d.At.Local().Format("Jan 2 at 15:04") + "."
}

// Do implements Command.
func (w *Curfew) Do(_ context.Context, c *command.Call) (command.Result, error) {
	if w.When == "" {
		return Deadline(c.Team.Curfew()), nil
	}
	if self := c.Self(); c.ByAgent() && (self == nil || self.Role != command.LeadRole) {
		return nil, agents.Refuse("only the user or a lead of the team may change the curfew")
	}
	var when agentcmd.Moment
	if w.When != "clear" {
		if err := when.UnmarshalText([]byte(w.When)); err != nil {
			return nil, command.Usage("%w, or clear", err)
		}
		if time.Since(when.Time()) > time.Second {
			return nil, command.Usage("%s has passed; name a time that is yet to come", w.When)
		}
	}
	c.Team.SetCurfew(when.Time())
	return Deadline{At: when.Time()}, nil
}
