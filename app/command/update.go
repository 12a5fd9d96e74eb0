package command

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"ggboss/agents"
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
func (u *Update) Do(ctx context.Context, c *Call) (Result, error) {
	settings, err := c.Place.Home.Load()
	if err != nil {
		return nil, err
	}
	address := cmp.Or(settings.Update.Source, update.BuiltInSource())
	if address == "" {
		return nil, agents.Refuse("this build has no release source, so nothing was fetched; %s", c.setSource())
	}
	source, err := update.ParseSource(address)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, c.setSource())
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

func (c *Call) setSource() string {
	return "set source under [update] in " + c.Place.Home.Path(config.FileName)
}

// checkUpdates fetches nothing.
func (c *Call) checkUpdates() []Check {
	const name = "updates"
	settings, err := c.Place.Home.Load()
	if err != nil {
		return []Check{{name, CheckWarn, "none are made while " + config.FileName + " does not load", "correct that file"}}
	}
	address := cmp.Or(settings.Update.Source, update.BuiltInSource())
	if address == "" {
		return []Check{{name, CheckWarn, "this build has no release source, so it fetches nothing", "to get updates, " + c.setSource()}}
	}
	if _, err := update.ParseSource(address); err != nil {
		return []Check{{name, CheckFail, err.Error(), c.setSource()}}
	}
	origin, pace := "built in", "in the background, at most hourly"
	if settings.Update.Source != "" {
		origin = config.FileName
	}
	switch {
	case c.Env.Get(update.OffVar) != "":
		pace = "only by ggboss update, since $" + update.OffVar + " is set"
	case !settings.Update.Auto:
		pace = "only by ggboss update, since update.auto is false"
	case !update.Numbered():
		pace = "only by ggboss update, since this build has no version number"
	}
	checks := []Check{{name, CheckOK, fmt.Sprintf("from %s (%s), %s", address, origin, pace), ""}}
	if path, err := update.Binary(); err == nil && unix.Access(filepath.Dir(path), unix.W_OK) != nil {
		checks[0].Status, checks[0].Hint = CheckWarn, filepath.Dir(path)+" cannot be written; run ggboss update as its owner, or move ggboss to a folder of yours"
	}
	last := update.Last(c.Place.Home)
	at := last.At.Local().Format(time.DateTime) + ": "
	if last.Error != "" {
		checks = append(checks, Check{"last update", CheckWarn, at + last.Error, "run ggboss update"})
	} else if !last.At.IsZero() {
		checks = append(checks, Check{"last update", CheckOK, at + cmp.Or(last.Result, "started, with no result yet"), ""})
	}
	return checks
}
