package runcmd

import (
	"os"
	"strings"

	"ggboss/agents/collar"
	"ggboss/agents/flow/dotenv"
	"ggboss/agents/flow/fusionconfig"
	"ggboss/app/command"
)

// LoadFusionConfig reads a repository's .env, and the config file that a flag names or else its own.
func LoadFusionConfig(c *command.Call, root, flag string) (fusionconfig.Config, error) {
	file, err := dotenv.Read(root, c.Env)
	if err != nil {
		return fusionconfig.Config{}, err
	}
	if flag != "" {
		flag = c.Env.Folder(c.Dir, flag)
	}
	loaded, err := fusionconfig.Load(root, flag, fusionconfig.WithSettings(c.Env, file))
	collars := collar.Set{Home: c.Place.Home}
	self, _ := os.Executable() // without it, only the scripted collar goes missing
	loaded.Choose, loaded.Installed = collars.Choose, fusionconfig.InstalledRoster(collars, c.Env, self)
	return loaded, err
}

// Load returns the config and the lanes.
func (r Rostering) Load(c *command.Call, root string) (fusionconfig.Config, []fusionconfig.Lane, error) {
	loaded, err := LoadFusionConfig(c, root, r.Config)
	if err != nil {
		return loaded, nil, err
	}
	lanes, err := loaded.Lanes(r.Roster)
	loaded.Rotate(lanes)
	return loaded, lanes, err
}

// readyRoster suggests a roster that would run here.
func (p place) readyRoster() string {
	ready := fusionconfig.InstalledRoster(p.Team.Collars, p.Env, p.Team.Self)
	return command.When(len(ready) > 0, ", such as "+strings.Join(ready, ","))
}
