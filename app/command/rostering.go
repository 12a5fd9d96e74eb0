package command

import (
	"os"
	"strings"

	"ggboss/agents/collar"
	"ggboss/agents/flow/dotenv"
	"ggboss/agents/flow/recipe"
)

// recipe reads a repository's .env, and the config file that a flag names or else its own.
func (c *Call) recipe(root, flag string) (recipe.Recipe, error) {
	file, err := dotenv.Read(root, c.Env)
	if err != nil {
		return recipe.Recipe{}, err
	}
	if flag != "" {
		flag = c.Env.Folder(c.Dir, flag)
	}
	loaded, err := recipe.Load(root, flag, recipe.WithSettings(c.Env, file))
	collars := collar.Set{Home: c.Place.Home}
	self, _ := os.Executable() // without it, only the scripted collar goes missing
	loaded.Choose, loaded.Installed = collars.Choose, recipe.InstalledRoster(collars, c.Env, self)
	return loaded, err
}

// load returns the config and the lanes.
func (r Rostering) load(c *Call, root string) (recipe.Recipe, []recipe.Lane, error) {
	loaded, err := c.recipe(root, r.Config)
	if err != nil {
		return loaded, nil, err
	}
	lanes, err := loaded.Lanes(r.Roster)
	loaded.Rotate(lanes)
	return loaded, lanes, err
}

// readyRoster suggests a roster that would run here.
func (p place) readyRoster() string {
	ready := recipe.InstalledRoster(p.Team.Collars, p.Env, p.Team.Self)
	return when(len(ready) > 0, ", such as "+strings.Join(ready, ","))
}
