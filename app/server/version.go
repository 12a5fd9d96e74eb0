package server

import (
	"fmt"

	"golang.org/x/mod/semver"

	"ggboss/agents"
	"ggboss/app/wire"
)

func (s *Server) checkProtocol(request wire.Request) error {
	const refusal = "%s is the older of the two (protocols %d here, %d there). Nothing was stopped; %s"
	switch {
	case request.Version < wire.Version:
		return agents.Refuse(refusal, "This ggboss", request.Version, wire.Version, "use the binary "+s.self+" to reach the team")
	case request.Version > wire.Version && (len(request.Argv) == 0 || request.Argv[0] != wire.RestartCommand):
		return agents.Refuse(refusal, "The team's server", request.Version, wire.Version, "ggboss restart hands the team to this one, with its agents")
	}
	return nil
}

// releaseNote is for two releases that understand each other.
func (s *Server) releaseNote(request wire.Request) string {
	const note = "ggboss: %s is the older of the two (%s here, %s there); %s\n"
	switch order := semver.Compare(request.Release, wire.Release); {
	case request.Release == "" || wire.Release == "" || order == 0 || s.stopping.Err() != nil:
		return ""
	case order < 0:
		return fmt.Sprintf(note, "this ggboss", request.Release, wire.Release, "the newer is "+s.self)
	}
	return fmt.Sprintf(note, "the team's server", request.Release, wire.Release, "ggboss restart brings it up to date, and stops no agent")
}
