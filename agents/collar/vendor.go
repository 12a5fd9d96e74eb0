package collar

import (
	"maps"
	"path"
	"slices"
	"strings"

	"ggboss/config"
)

// Vendor is what a CLI holds for its own maker's service, and must show to no other.
type Vendor struct {
	// Keys are the variables that the CLI takes in place of a login.
	Keys []string `toml:"keys"`
	// Settings are other variables that its login may need.
	Settings []string `toml:"settings"`
	// Endpoint has the variables by which a collar points the CLI at another service.
	Endpoint []string `toml:"endpoint"`
	// Withheld has patterns for the variables that such a collar's CLI does not inherit, besides Keys.
	Withheld []string `toml:"withheld"`
	// Env keeps such a collar's CLI from reading stored keys. The collar's own env wins over it.
	Env map[string]string `toml:"env"`
}

// sets reports whether one of some env tables gives one of the names, firmly or as a default.
func sets(tables []map[string]string, names []string) bool {
	for _, table := range tables {
		for name := range table {
			if slices.Contains(names, strings.TrimSuffix(name, "?")) {
				return true
			}
		}
	}
	return false
}

// redirects reports whether the collar points its CLI at another service. A file that only lays
// an address over a built-in collar is the user's proxy for the same one.
func (c *Collar) redirects(tables []map[string]string) bool {
	return sets(tables, c.Vendor.Endpoint) && (c.Base != "" || sets(tables, c.Vendor.Keys))
}

func (v Vendor) withholds(name string) bool {
	matches := func(pattern string) bool {
		found, _ := path.Match(pattern, name) // a bad pattern matches nothing
		return found
	}
	return slices.Contains(v.Keys, name) || slices.ContainsFunc(v.Withheld, matches)
}

// Named lists the variables that the collar asks for itself: in needs, or as {env.NAME} in env or extra.
func (c *Collar) Named() []string {
	names := slices.Clone(c.Needs)
	for _, template := range slices.Concat(slices.Collect(maps.Values(c.Env)), c.Extra) {
		for _, match := range hole().FindAllStringSubmatch(template, -1) {
			if name, isEnv := strings.CutPrefix(match[1], "env."); isEnv {
				names = append(names, name)
			}
		}
	}
	return names
}

// environment is the user's own, with the collar's env and that of one way of running the CLI laid over it.
func (c *Collar) environment(user config.Environment, v variables, own map[string]string) config.Environment {
	env, tables := user, []map[string]string{c.Env, own}
	if c.redirects(tables) {
		env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
			name, _, _ := strings.Cut(entry, "=")
			return c.Vendor.withholds(name) && !slices.Contains(c.Needs, name)
		})
		tables = slices.Insert(tables, 0, c.Vendor.Env)
	}
	for _, table := range tables {
		for name, template := range table {
			// A name that ends in ? is a default, which the user's own value beats.
			name, soft := strings.CutSuffix(name, "?")
			value := v.expand(template, user)
			if soft && user.Get(name) != "" {
				value = user.Get(name)
			}
			env = env.With(name, value)
		}
	}
	return env
}
