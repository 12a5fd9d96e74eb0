package runcmd

import (
	"context"
	"strings"

	"ggboss/agents/consent"
	"ggboss/app/command"
)

// Consents lists the remembered answers.
type Consents struct{}

// ConsentList is the result of consent.
type ConsentList []consent.Record

// Text implements Result.
func (l ConsentList) Text() string {
	if len(l) == 0 {
		return "No answer is remembered."
	}
	rows := [][]string{{"repository", "skip prompts", "run commands"}}
	for _, record := range l {
		commands := string(record.RunCommands) + command.When(len(record.Commands) > 0, ": "+strings.Join(record.Commands, "; "))
		if record.SkipPrompts == consent.Yes {
			commands = "yes: any"
		}
		rows = append(rows, []string{string(record.Repository), string(record.SkipPrompts), commands})
	}
	return command.Columns("", rows)
}

// Do implements Command.
func (*Consents) Do(_ context.Context, c *command.Call) (command.Result, error) {
	records, err := consent.Store{Home: c.Place.Home}.All()
	if err != nil {
		return nil, err
	}
	return ConsentList(records), nil
}

// ConsentForget withdraws a repository's answers.
type ConsentForget struct {
	Dir string `arg:"" optional:"" help:"The repository, which may be gone, or HOST:DIR. The default is this one."`
}

// Do implements Command.
func (f *ConsentForget) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	store, repository := consent.Store{Home: c.Place.Home}, consent.Of(ctx, c.Folder(f.Dir), c.Env)
	record, err := store.Get(repository)
	if err != nil {
		return nil, err
	}
	if record.SkipPrompts == consent.Unasked && record.RunCommands == consent.Unasked {
		return command.Say("No answer is remembered for %s; ggboss consent lists those that are.", repository), nil
	}
	if err := store.Forget(repository); err != nil {
		return nil, err
	}
	return command.Say("Forgot your answers for %s. A run that is under way keeps what it started with.", repository), nil
}
