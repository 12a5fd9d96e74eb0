package team

import (
	"ggboss/config"
	"ggboss/vt/proc"
)

func checksOf(place config.Team) proc.Tree {
	return proc.Tree{Mark: config.CheckOwnerVar + "=" + place.Path()}
}

// ForChecks returns an environment whose checks are known as this team's.
func (t *Team) ForChecks(env config.Environment) config.Environment {
	return env.With(config.ChecksForVar, t.Place.Path())
}

// EndLeftovers ends every process of a team but this one, and some more. It is for when no server is in
// charge of them: it was killed with its keeper, it is frozen, or its folder was deleted under it.
func EndLeftovers(place config.Team, more ...proc.Tree) error {
	return proc.End(append(more, proc.Tree{Mark: config.OwnerVar + "=" + place.Path()}, checksOf(place))...)
}
