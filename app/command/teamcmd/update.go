package teamcmd

import (
	"context"
	"fmt"

	"ggboss/agents"
	"ggboss/app/command"
	"ggboss/app/update"
	"ggboss/config"
)

// Update installs the newest release.
type Update struct {
	Check bool `help:"Only say whether there is a newer release."`
}

// Updated is the result of update.
type Updated struct{ update.Outcome }

// Text implements Result.
func (u Updated) Text() string {
	switch {
	case u.Updated:
		return fmt.Sprintf("Updated %s from %s to %s. Running teams go on under the old version until ggboss restart.", u.Path, u.Current, u.Latest)
	case u.Available:
		return fmt.Sprintf("%s is out, and this is %s. Install it with ggboss update.", u.Latest, u.Current)
	}
	return fmt.Sprintf("%s is up to date; the newest release is %s.", u.Current, u.Latest)
}

// Do implements Command.
func (u *Update) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	settings, err := c.Place.Home.Load()
	if err != nil {
		return nil, err
	}
	wanted := update.Completed(settings.Update)
	if wanted.Source == "" {
		return nil, agents.Refuse("this build has no release source, so nothing was fetched; %s", SetSource(c))
	}
	source, err := update.ParseSource(wanted.Source)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, SetSource(c))
	}
	if source, err = source.SignedFor(wanted.Key); err != nil {
		return nil, err
	}
	if wanted.Key == "" && !u.Check {
		c.Remark("No release key is known, so only the checksum is checked. Set key under [update] to check the signature too.")
	}
	if u.Check {
		outcome, err := source.Check(ctx)
		if err != nil {
			return nil, err
		}
		return Updated{outcome}, nil
	}
	// The record is only for doctor, so a home that cannot hold it fails no update.
	outcome, err := source.Install(ctx)
	if err != nil {
		_ = update.Record{Error: err.Error()}.Save(c.Place.Home)
		return nil, err
	}
	_ = update.Record{Result: Updated{outcome}.Text()}.Save(c.Place.Home)
	return Updated{outcome}, nil
}

// SetSource says how to name a release source.
func SetSource(c *command.Call) string {
	return "set source under [update] in " + c.Place.Home.Path(config.FileName)
}
