package agentcmd

import (
	"context"
	"fmt"
	"strings"

	"ggboss/agents"
	"ggboss/app/command"
)

// Compact compacts an agent's conversation.
type Compact struct {
	Name    agents.Name `arg:"" optional:"" default:"boss" help:"The agent. The default is the boss."`
	Resume  string      `aliases:"note" xor:"what" placeholder:"TEXT" help:"A note, delivered ahead of other messages once the compaction is confirmed."`
	Recover bool        `aliases:"interrupt" xor:"what" help:"Interrupt a compaction that is stuck."`
	Wait    bool        `help:"If the agent is busy, wait for it instead of returning with queued."`
}

// Compaction is the result of compact.
type Compaction struct {
	ID agents.MessageID `json:"id,omitempty"`
	// Status is queued, completed or failed.
	Status string `json:"status"`
	Reason string `json:"reason"`
	// Receipt is the note's.
	Receipt agents.Receipt `json:"receipt,omitempty"`
}

// Text implements Result.
func (k Compaction) Text() string {
	text := "compaction " + k.Status
	if k.Receipt != "" {
		text += "; the note is " + string(k.Receipt)
	}
	if k.Reason != "" {
		text += " (" + k.Reason + ")"
	}
	return text
}

// Do implements Command.
func (k *Compact) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	agent, err := c.FindAgent(k.Name)
	switch {
	case err != nil:
		return nil, err
	case k.Recover:
		return abandonCompaction(ctx, c, agent)
	case k.Wait && (agent.Name == c.Caller || c.Workspace):
		return nil, errWaitHere
	}
	ticket, err := send(c, agent, agents.Message{Text: k.Resume, Compact: true}, "")
	if err != nil {
		return nil, err
	}
	if c.Workspace { // its row shows the rest
		return command.Say("Compacting %s.", agent.Name), nil
	}
	progress, err := ticket.Compaction(ctx, k.Wait)
	result := Compaction{ID: progress.ID, Status: "queued", Reason: progress.Reason}
	switch {
	case progress.Compacted && k.Resume != "":
		var note Sent
		note, err = receipt(progress, err)
		result.Status, result.Receipt = "completed", note.Receipt
	case progress.Compacted:
		result.Status = "completed"
	case progress.Receipt == agents.Cancelled:
		result.Status, err = "failed", fmt.Errorf("%s was not compacted, and no note was sent", agent.Name)
	}
	return result, err
}

func abandonCompaction(ctx context.Context, c *command.Call, agent *agents.Agent) (command.Result, error) {
	_, pane, err := pane(c, agent.Name)
	if err == nil && agent.State == agents.Blocked {
		err = agents.NeedUser("the pane %s needs you (%s)", agent.Name, agent.Detail)
	}
	if err == nil {
		err = MayInterrupt(c, agent)
	}
	if err == nil {
		err = pane.AbandonCompaction()
	}
	if err != nil {
		return nil, err
	}
	agent, err = c.Team.AwaitAgent(ctx, agent.Name, func(a *agents.Agent) bool { return a.Compaction != agents.CompactionQueued })
	if err != nil {
		return nil, err
	}
	status, reason, _ := strings.Cut(agent.Compaction, ": ")
	return Compaction{Status: status, Reason: reason}, nil
}
