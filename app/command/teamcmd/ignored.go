package teamcmd

import (
	"ggboss/agents/backlog"
	"ggboss/agents/feed"
	"ggboss/app/command"
)

// Ignored lists what the home's files say to no effect, as a misspelt key does.
func Ignored(c *command.Call) []string {
	return append(c.Place.Home.Ignored(), backlog.Store{Home: c.Place.Home}.Ignored()...)
}

// tellOfIgnored says so to the user of a team that has just started.
func tellOfIgnored(c *command.Call) {
	notes := Ignored(c)
	c.Remark(notes...)
	if b := c.RunningBoss(); b != nil {
		for _, note := range notes {
			b.Chat.Add(feed.Entry{Kind: feed.NoticeEntry, Text: note})
		}
	}
}
