package flow

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/consent"
	"ggboss/agents/git"
)

// Every workflow gets its two consents here. Whether its agents skip their CLI's permission prompts
// is settled once, before its body runs. Whether ggboss may run a command is asked through MayRun.

// Consent is what is known, as a run starts, of what the user allows.
type Consent struct {
	// Said is the word on skipping prompts that came with the command: a flag, the variable, or the team's.
	// The zero value is none.
	Said consent.Answer
	// Starter is the agent that started the run, or "" for the user.
	Starter agents.Name
	// Watched is set when the user is at a terminal, looking at the run.
	Watched bool
	// Writers are the models whose agents will change files and run commands.
	Writers []collar.Choice
}

func (r *Run) answers() consent.Store { return consent.Store{Home: r.Team.Place.Home} }

// knownAnswer is the answer about skipping prompts, as far as it is known without asking.
// A remembered yes is the user's for their own runs, and is not lent to an agent.
func (r *Run) knownAnswer() (consent.Answer, error) {
	switch {
	case r.Consent.Said == consent.Yes || r.Consent.Said == consent.No:
		return r.Consent.Said, nil
	case r.Consent.Starter != "":
		return consent.No, nil
	}
	record, err := r.answers().Get(r.repository)
	if err != nil {
		return consent.Unasked, agents.Refuse("%w", err)
	}
	return record.SkipPrompts, nil
}

// canSkip says why one of the writers could not be launched so as to skip its prompts.
func (r *Run) canSkip() error {
	for _, model := range r.Consent.Writers {
		cli, err := r.Team.Collars.Get(model.Collar)
		if err == nil {
			err = cli.CheckYolo(r.Env)
		}
		if err != nil {
			return agents.Refuse("%w", err)
		}
	}
	return nil
}

const skippingStep = "skipping"

// settleSkipping decides whether the run's agents skip their prompts.
func (r *Run) settleSkipping(ctx context.Context) error {
	skips, err := Step(ctx, r, skippingStep, func() (bool, error) { return r.askToSkip(ctx) })
	if err != nil {
		return err
	}
	r.yolo.Store(skips)
	if skips {
		r.Note("Agents that write skip their permission prompts.")
	}
	return nil
}

// askToSkip asks a user who is watching, and has not yet said, whether agents may skip prompts here.
func (r *Run) askToSkip(ctx context.Context) (bool, error) {
	known, err := r.knownAnswer()
	if err != nil || known != consent.Unasked || !r.Consent.Watched || r.canSkip() != nil {
		return known == consent.Yes, err
	}
	text := fmt.Sprintf("May the agents of your workflows in %s skip their CLI's permission prompts? They could then run "+
		"any command as you. With no, their requests come to your inbox. The answer is remembered; ggboss consent forget withdraws it.", r.repository)
	yes, err := r.askConsent(ctx, text)
	if err != nil {
		return false, err
	}
	r.Warn(r.answers().SetSkipPrompts(r.repository, yes))
	return yes, r.Team.Change(r.Name, func(spec *agents.Spec) { spec.Yolo = yes })
}

func (r *Run) askConsent(ctx context.Context, text string) (bool, error) {
	choice, err := r.gate(ctx, "consent", &agents.Question{Kind: agents.ConsentQuestion, Text: text, Choices: []string{"Yes", "No"}})
	return choice == 'y' && err == nil, err
}

// MayRun returns nil if the user has consented to ggboss running these setup and check commands in the run's
// repository, and asks them if need be. Without consent the error is a refusal.
func (r *Run) MayRun(ctx context.Context, commands []string) error {
	if r.Consent.Starter == "" || r.yolo.Load() {
		return nil
	}
	r.consenting.Lock()
	defer r.consenting.Unlock()
	written, err := Seats{r.Team, r.Dir, r.Env}.verify(ctx, git.Snapshots{Repo: git.Repo{Dir: r.Dir, Env: r.Env}})
	if err != nil {
		return err
	}
	commands = slices.DeleteFunc(slices.Clone(commands), func(command string) bool {
		return command == "" || command == written.Test
	})
	record, err := r.answers().Get(r.repository)
	if err != nil {
		return agents.Refuse("%w", err)
	}
	answer := record.MayRun(commands)
	if answer == consent.Unasked && r.Script == nil {
		if answer, err = r.askToRun(ctx, record, commands); err != nil {
			return err
		}
	}
	switch listed := strings.Join(commands, "; "); answer {
	case consent.Yes:
		return nil
	case consent.No:
		return agents.Refuse("the user has said no to ggboss running this in %s: %s; ggboss consent forget withdraws that", r.repository, listed)
	default:
		return agents.Refuse("the user has not let ggboss run this in %s: %s; start the run with --detach, and they are asked", r.repository, listed)
	}
}

func (r *Run) askToRun(ctx context.Context, record consent.Record, commands []string) (consent.Answer, error) {
	text := fmt.Sprintf("%s started %s in %s. May ggboss run these commands there? The answer is remembered until they change.\n\n    %s\n\n",
		r.Consent.Starter, r.Name, r.repository, strings.Join(commands, "\n    "))
	yes, err := r.askConsent(ctx, text)
	if err != nil {
		return consent.Unasked, err
	}
	if record.RunCommands == consent.Yes && !yes { // the yes to the project's own checks stands
		return consent.No, nil
	}
	if record.RunCommands == consent.Yes {
		commands = slices.Compact(slices.Sorted(slices.Values(slices.Concat(record.Commands, commands))))
	}
	r.Warn(r.answers().SetRunCommands(r.repository, commands, yes))
	if yes {
		return consent.Yes, nil
	}
	return consent.No, nil
}
