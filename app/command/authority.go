package command

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"ggboss/agents"
	"ggboss/config"
	"ggboss/vt/proc"
)

// A command comes from the user or from an agent. The boss is an agent, and so is any program that an
// agent has started. An agent has its CLI's permissions, or skips them because the user said so, and
// no command may leave it, or anything that it starts or steers, with more than that.

// Who is who may give a command.
type Who uint8

// The callers that a row can be for.
const (
	Anyone       Who = iota
	Starter          // the user, the agent that the command names, and the one that started it
	Unconfined       // the user, and an agent that skips its prompts
	Lead             // the user, and the team's lead
	UserOnly         // the user, who may be in a shell pane
	OutsidePanes     // the user, and not from a pane: an agent's CLI may have been typed into that shell
)

// Description is a row's help, and who may give its command.
func (r Row) Description() string { return strings.TrimSpace(r.Help + " " + r.Who.explain()) }

func (w Who) explain() string {
	switch w {
	case Starter:
		return "An agent may do this only to itself and to what it started."
	case Unconfined:
		return "An agent may do this only if it skips its permission prompts."
	case Lead:
		return "Only you or a lead may do this."
	case UserOnly:
		return "Only you may do this, and no agent."
	case OutsidePanes:
		return "Only you may do this, and not from a pane."
	default:
		return ""
	}
}

// Targeted is a command whose row is for the Starter.
type Targeted interface{ Target() agents.Name }

// Do runs the command, if its row allows the caller to.
func (i *Invocation) Do(ctx context.Context, c *Call) (Result, error) {
	c.Table = i.table
	if c.Team == nil && i.Who != Anyone { // a server has done this for its callers
		lineage := proc.OwnLineage(config.HomeVar + "=" + string(c.Place.Home))
		c.Env = lineage.Restore(c.Env, config.LaunchVar, config.CollarVar)
	}
	if err := i.permit(c); err != nil {
		return nil, err
	}
	if c.Again && i.StartsRun {
		if result, isFound, err := c.rejoin(ctx); isFound {
			return result, err
		}
	}
	c.enterProject()
	return i.Command.Do(ctx, c)
}

func (i *Invocation) permit(c *Call) error {
	if i.Who == OutsidePanes && c.FromPane() {
		return agents.Refuse("%s is the user's, and this command comes from a pane; use the workspace, or another terminal", i.title())
	}
	if !c.ByAgent() {
		return nil
	}
	self := c.Self()
	switch {
	case i.Who == UserOnly || i.Who == OutsidePanes:
		return agents.Refuse("only the user may run %s; put it to them", i.title())
	case i.Needs == NewTeam && c.readsOnly():
		return errReadsOnly
	case i.Who == Lead && (self == nil || self.Role != LeadRole):
		return agents.Refuse("only the user or a lead of the team may run %s", i.title())
	case i.Who == Unconfined:
		return c.MayGrant("run " + i.title())
	case i.Needs == NewTeam && self == nil:
		return agents.Refuse("an agent may start things only in its own team; leave out --team")
	}
	if command, names := i.Command.(Targeted); names && i.Who == Starter {
		target, err := c.FindAgent(command.Target())
		if err != nil {
			return err
		}
		return c.MayControl(target)
	}
	return nil
}

func (r Row) title() string { return "ggboss" + When(r.Name != "", " "+r.Name) }

// LeadRole is the role that may stop its team.
const LeadRole = "lead"

// Self is the member of this team that gave the command, or nil.
func (c *Call) Self() *agents.Agent {
	if c.Caller == "" {
		return nil
	}
	return c.Team.State().Agent(c.Caller)
}

// ByAgent reports whether a call comes from an agent, of this team or another.
func (c *Call) ByAgent() bool {
	if c.Workspace {
		return false
	}
	self := c.Self()
	if c.Caller != "" && (self == nil || !self.IsProgram() || self.StartedBy != "") {
		return true
	}
	return c.Env.Get(config.CollarVar) != ""
}

// Confined reports whether the caller is an agent that the user has not let skip its prompts.
// One of another team counts as such, since nothing is known of it here.
func (c *Call) Confined() bool {
	self := c.Self()
	return c.ByAgent() && (self == nil || !c.unconfined(self))
}

// unconfined reports whether what an agent is told gets done with nobody asked.
func (c *Call) unconfined(agent *agents.Agent) bool {
	if agent.Kind == agents.BossKind {
		return slices.ContainsFunc(c.Team.State().Workers(), (*agents.Agent).SkipsPrompts)
	}
	return agent.SkipsPrompts()
}

// Starter is what to record in an agent that this call starts.
func (c *Call) Starter() agents.Name {
	if c.ByAgent() {
		return c.Caller
	}
	return ""
}

// NeedUser refuses a deed that a flag asks for. A whole command is refused by its row.
func (c *Call) NeedUser(deed string) error {
	if c.ByAgent() {
		return agents.Refuse("only the user may %s; tell them that the work is ready", deed)
	}
	return nil
}

// MayGrant refuses a deed that would get something done outside the caller's own permissions.
func (c *Call) MayGrant(deed string) error {
	if c.Confined() {
		return agents.Refuse("an agent that asks for permission may not %s; put it to the user", deed)
	}
	return nil
}

// MayControl refuses an agent what it did not start, directly or through others.
func (c *Call) MayControl(target *agents.Agent) error {
	if !c.ByAgent() || c.Caller != "" && c.Team.State().Descends(target.Name, c.Caller) {
		return nil
	}
	return agents.Refuse("%s is not yours, since you did not start it; put it to the user", target.Name)
}

// MayName keeps an agent from taking over, under a dropped agent's name, what that one had started.
func (c *Call) MayName(name agents.Name) error {
	state := c.Team.State()
	startedByIt := func(agent *agents.Agent) bool { return agent.StartedBy == name }
	if c.ByAgent() && state.Agent(name) == nil && slices.ContainsFunc(state.Agents, startedByIt) {
		return agents.Refuse("what an earlier %s started is still running; choose another name", name)
	}
	return nil
}

// AsksNobody reports whether an agent would act unasked even without --yolo. The scripted agent runs
// whatever its prompt says, which is more than any other CLI may.
func (c *Call) AsksNobody(spec agents.Spec) bool {
	if cli, err := c.Team.Collars.Get(spec.Collar); err == nil && cli.IsScripted() {
		if self := c.Self(); self == nil || self.Collar != spec.Collar {
			return true
		}
	}
	return c.Team.SkipsWithoutYolo(spec)
}

// readsOnly reports whether the caller is in a turn that may not write, so that nobody may write for it.
func (c *Call) readsOnly() bool {
	self := c.Self()
	if self == nil || self.Turn == nil {
		return false
	}
	job := self.Turn.Cause().Job
	return job != nil && !job.Writes
}

var errReadsOnly = agents.Refuse("your role only reads, so you may not start or instruct another agent")

// MaySteer keeps a confined agent from having one that skips its prompts act for it. It may still answer
// such an agent, and report to the one that it works for.
func (c *Call) MaySteer(target *agents.Agent) error {
	if c.readsOnly() {
		return errReadsOnly
	}
	if !c.Confined() || !c.unconfined(target) {
		return nil
	}
	if self := c.Self(); self != nil && reportsTo(self, target) {
		return nil
	}
	return agents.Refuse("%s acts without asking for permission and you do not, so it takes no orders from you; put it to the user", target.Name)
}

func reportsTo(agent, other *agents.Agent) bool {
	if agent.StartedBy == other.Name || agent.Kind == agents.WorkerKind && other.Kind == agents.BossKind {
		return true
	}
	from := agents.Sender{Name: string(other.Name), Origin: agents.FromAgent}
	return agent.Turn != nil && slices.ContainsFunc(agent.Turn.Messages, func(m agents.Message) bool { return m.From == from })
}

// YoloByVariable reports whether the user's own environment stands for --yolo.
func (c *Call) YoloByVariable() bool {
	set, _ := strconv.ParseBool(c.Env.Get(config.YoloVar)) // any other word is no consent
	return set && !c.ByAgent()
}
