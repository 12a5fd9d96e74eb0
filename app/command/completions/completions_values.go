package completions

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/boss"
	"ggboss/agents/collar"
	"ggboss/agents/journal"
	"ggboss/app/client"
	"ggboss/app/command"
	"ggboss/app/command/runcmd"
	"ggboss/config"
)

// subject is the kind of thing that a flag or an argument names. A complete tag says
// so outright; otherwise its name, placeholder or type does.
func subject(row command.Row, value *kong.Value) string {
	named := func(names ...string) bool {
		return slices.Contains(names, value.Name) || slices.Contains(names, strings.ToLower(value.Tag.PlaceHolder))
	}
	switch kind := value.Target.Type(); {
	case value.Tag.Has("complete"):
		return value.Tag.Get("complete")
	case named("dir", "[name=]dir"):
		return "folders"
	case named("file"):
		return "files"
	case named("team"):
		return "team"
	case named("collar", "model", "agents") || row.Name == "collar check" && named("name"):
		return "collar"
	case named("project") || row.Name == "link" && named("remove"):
		return "project"
	case kind == reflect.TypeFor[boss.SessionID]():
		return "boss session"
	case kind == reflect.TypeFor[agents.TaskID]() || kind == reflect.TypeFor[*agents.TaskID]():
		return "task"
	case kind == reflect.TypeFor[[]agents.EventType]():
		return "event"
	// An argument of a command that starts a team is a new name.
	case kind == reflect.TypeFor[agents.Name]() && (row.Needs != command.NewTeam || value.Flag != nil):
		return "agent"
	}
	return ""
}

// values lists what a flag or an argument can take.
func values(ctx context.Context, c *command.Call, p position, value *kong.Value, word string) Offers {
	what := subject(p.row, value)
	if what == "files" || what == "folders" {
		return Offers{Paths: what}
	}
	offers := known(ctx, c, what, p.team)
	for _, choice := range value.EnumSlice() {
		offers = append(offers, Offer{Word: choice})
	}
	if earlier := word[:strings.LastIndexByte(word, ',')+1]; value.IsSlice() {
		for i := range offers {
			offers[i].Word = earlier + offers[i].Word
		}
	}
	return Offers{Words: offers}
}

// known only reads files, so no server is started or waited for. A file that cannot
// be read offers nothing, since a Tab is no place for an error.
func known(ctx context.Context, c *command.Call, what, team string) (offers []Offer) {
	home := c.Place.Home
	switch what {
	case "agent":
		place := c.Place
		if config.CheckName("a team", team) == nil {
			place.Name = team
		}
		if client.ServerPID(place) == 0 {
			return nil
		}
		state, _ := journal.Replay(place.Log())
		for _, agent := range state.Agents {
			offers = append(offers, Offer{string(agent.Name), string(agent.State)})
		}
	case "team":
		teams, _ := home.Teams()
		for _, place := range teams {
			offers = append(offers, Offer{Word: place.Name})
		}
	case "collar":
		all, _ := collar.Set{Home: home}.All()
		for _, cli := range all {
			offers = append(offers, Offer{Word: command.When(!cli.Hidden, cli.Name)})
		}
	case "project":
		projects, _ := home.Links()
		for _, project := range projects {
			offers = append(offers, Offer{project.Name, project.Dir})
		}
	case "task":
		tasks, _ := backlog.Store{Home: home}.Read()
		for _, task := range tasks {
			offers = append(offers, Offer{string(task.ID), task.Title})
		}
	case "event":
		for _, kind := range agents.EventTypes() {
			offers = append(offers, Offer{Word: string(kind)})
		}
	case "session", "boss session", "panel session", "fusion session":
		all, _ := runcmd.SessionStore(ctx, c).List()
		for _, s := range all {
			offers = append(offers, Offer{command.When(what == "session" || what == s.Kind+" session", s.ID), s.Kind})
		}
	}
	return offers
}
