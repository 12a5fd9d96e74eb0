package fusionconfig

import (
	"cmp"
	"slices"

	"ggboss/agents/collar"
	"ggboss/config"
)

// Installed names the roster that is made from this machine's CLIs.
const Installed = "installed"

const maxInstalled = 3

// InstalledRoster picks the CLIs for a run that names none, each on its own default model.
// A single CLI gets two lanes, since there must be something to compare.
func InstalledRoster(set collar.Set, env config.Environment, self string) (names []string) {
	all, _ := set.All() // a broken collar is not picked
	all = slices.DeleteFunc(all, func(c *collar.Collar) bool {
		_, missing := c.Find(env, self)
		return missing != nil || c.Hidden || c.Exec == nil || len(c.Exec.ReadOnly) == 0
	})
	slices.SortStableFunc(all, func(a, b *collar.Collar) int { return cmp.Compare(rank(a), rank(b)) })
	for _, c := range all[:min(len(all), maxInstalled)] {
		if len(c.Needs) == 0 || len(names) == 0 { // a key in the shell is no wish to send every change to its vendor
			names = append(names, c.Name)
		}
	}
	if len(names) == 1 {
		names = append(names, names[0])
	}
	return names
}

func rank(c *collar.Collar) int {
	switch {
	case len(c.Needs) > 0:
		return 2
	case c.Untried:
		return 1
	}
	return 0
}
