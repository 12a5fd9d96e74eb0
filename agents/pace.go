package agents

import (
	"cmp"

	"ggboss/config"
)

// Pace is what the team's commands have said of lanes. What it leaves zero, config.toml says.
type Pace struct {
	Lanes int            `json:"lanes,omitempty"`
	Land  config.Landing `json:"land,omitempty"`
}

// Over fills in what it leaves zero from another.
func (p Pace) Over(other Pace) Pace {
	return Pace{cmp.Or(p.Lanes, other.Lanes), cmp.Or(p.Land, other.Land)}
}
