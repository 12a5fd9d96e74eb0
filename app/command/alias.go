package command

import "ggboss/config"

const (
	gangName = "gang"
	// aliasVar tells the server which name the client was run under.
	aliasVar = "GGBOSS_ALIAS"
)

// Inherit returns the environment that an agent was hitched with, under the name
// that its own call was made by.
func Inherit(hitched, called config.Environment) config.Environment {
	return hitched.With(aliasVar, called.Get(aliasVar))
}
