package runcmd

import (
	"context"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/consent"
	"ggboss/agents/flow"
	"ggboss/app/command"
)

// consentFor gathers what a command says of the user's consent to a workflow whose writers are given.
func (f Flowing) consentFor(ctx context.Context, c *command.Call, p place, writers []collar.Choice) (flow.Consent, error) {
	given := flow.Consent{Starter: c.Starter(), Writers: writers}
	repository := consent.Of(ctx, p.Dir, c.Env)
	if c.Caller != agents.BossName && c.Confined() {
		// A headless CLI is told to trust its folder, so an agent must not pick any.
		if self := c.Self(); self == nil || consent.Of(ctx, self.Place(), c.Env) != repository {
			return given, c.MayGrant("start a workflow in another repository")
		}
	}
	switch {
	case f.Yolo != nil && !*f.Yolo:
		given.Said = consent.No
	case f.Yolo != nil:
		given.Said = consent.Yes
		return given, c.MayGrant("let others skip their prompts")
	case c.ByAgent() && c.Caller != agents.BossName:
		if !c.Confined() {
			given.Said = consent.Yes
		}
	case f.yes && !c.ByAgent(), c.YoloByVariable(), workerSkipsIn(ctx, c, repository):
		given.Said = consent.Yes
	}
	lacksConsent := c.Confined() || c.Caller == agents.BossName && given.Said != consent.Yes
	for _, model := range writers {
		if lacksConsent && (c.AsksNobody(agents.Spec{Collar: model.Collar, Headless: true}) || c.AsksNobody(agents.Spec{Collar: model.Collar})) {
			return given, agents.Refuse("%s asks for no permission, and the user has not allowed that here; put it to them", model.Collar)
		}
	}
	return given, nil
}

// workerSkipsIn reports whether the team's --yolo covers a repository.
func workerSkipsIn(ctx context.Context, c *command.Call, repository consent.Repository) bool {
	for _, worker := range c.Team.State().Workers() {
		if worker.Yolo && consent.Of(ctx, worker.Place(), c.Env) == repository {
			return true
		}
	}
	return false
}
