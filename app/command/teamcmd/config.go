package teamcmd

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"ggboss/agents/boss"
	"ggboss/agents/collar"
	"ggboss/app/command"
	"ggboss/config"
)

// Config shows the settings.
type Config struct{}

// Setting is a row of config.
type Setting struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Source string `json:"source"`
}

// Settings is the result of config.
type Settings []Setting

// Text implements Result.
func (s Settings) Text() string {
	var rows [][]string
	for _, setting := range s {
		rows = append(rows, []string{setting.Name, cmp.Or(setting.Value, "-"), setting.Source})
	}
	return command.Columns("", rows)
}

const byDefault = "default"

// Do implements Command.
func (*Config) Do(_ context.Context, c *command.Call) (command.Result, error) {
	teamSource := variableWith(c, c.Place.Name, config.TeamVar, "GANG_SESSION")
	if teamSource == byDefault && c.Place.Name != config.DefaultTeam && (!c.AsGang() || c.Place.Name != config.GangTeam) {
		teamSource = "--team"
	}
	homeSource := variableWith(c, c.Env.Get(config.HomeVar), "GANG_STATE_ROOT", config.HomeVar)
	cli := c.Env.Get("GANG_COLLAR")
	list := Settings{{"team", c.Place.Name, teamSource}, {"home", string(c.Place.Home), homeSource}, {"collar", cli, variableWith(c, cli, "GANG_COLLAR")}}

	loaded, err := c.Table.LoadPreferences(c.Place.Home)
	if err != nil {
		return nil, err
	}
	for _, value := range loaded.Config.Values() {
		source := byDefault
		if line := loaded.Config.File.Line(value.Key...); line > 0 {
			source = fmt.Sprintf("%s line %d", loaded.Config.File.Path, line)
		}
		list = append(list, Setting{strings.Join(value.Key, "."), value.Text, source})
	}

	saved, err := c.Place.Home.Settings()
	if err != nil {
		return nil, err
	}
	models, err := boss.ChooseModels(collar.Set{Home: c.Place.Home}, c.Env, "", "")
	source := func(saved string) string {
		if saved != "" {
			return c.Place.Home.Path(config.SettingsFile)
		}
		return byDefault
	}
	return append(list,
		Setting{"boss_model", models.Boss.String(), source(saved.BossProvider + saved.BossModel + saved.BossThinkingLevel)},
		Setting{"worker_model", models.Worker.String(), source(saved.WorkerProvider + saved.WorkerModel)},
	), err
}

// variableWith names the first of some variables that has a value.
func variableWith(c *command.Call, value string, names ...string) string {
	for _, name := range names {
		if value != "" && c.Env.Get(name) == value {
			return "$" + name
		}
	}
	return byDefault
}
