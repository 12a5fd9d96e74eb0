package recipe

import "ggboss/agents/evidence"

// proposal is the commands that a repository's files suggest.
type proposal struct{ setup, build, test string }

func propose(root string) proposal {
	found := evidence.FindChecksIn(root)
	return proposal{found.Setup, found.Build, found.Test}
}

func (p proposal) manifest() manifest {
	optional := func(command string) *string {
		if command == "" {
			return nil
		}
		return &command
	}
	return manifest{Setup: optional(p.setup), Build: optional(p.build), Test: optional(p.test)}
}
