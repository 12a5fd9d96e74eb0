package command

import "ggboss/config"

func (c *Call) asGang() bool { return c.Env.Get(config.AliasVar) == config.GangAlias }

// Inherit returns the environment that an agent was hitched with, under the name
// that its own call was made by.
func Inherit(hitched, called config.Environment) config.Environment {
	return hitched.With(config.AliasVar, called.Get(config.AliasVar))
}
