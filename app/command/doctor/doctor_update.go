package doctor

import (
	"cmp"
	"fmt"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"ggboss/app/command"
	"ggboss/app/command/teamcmd"
	"ggboss/app/update"
	"ggboss/config"
)

// checkUpdates fetches nothing.
func checkUpdates(c *command.Call) []Check {
	const name = "updates"
	settings, err := c.Place.Home.Load()
	if err != nil {
		return []Check{{name, CheckWarn, "none are made while " + config.FileName + " does not load", "correct that file"}}
	}
	address := update.Completed(settings.Update).Source
	if address == "" {
		return []Check{{name, CheckWarn, "this build has no release source, so it fetches nothing", "to get updates, " + teamcmd.SetSource(c)}}
	}
	if _, err := update.ParseSource(address); err != nil {
		return []Check{{name, CheckFail, err.Error(), teamcmd.SetSource(c)}}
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
	case update.Completed(settings.Update).Key == "":
		pace = "only by ggboss update, since there is no update.key to check a signature with"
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
