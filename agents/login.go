package agents

// AsksForLogin reports whether the CLI has signalled that it is logged out.
func (r Reading) AsksForLogin() bool { return r.State == Blocked && r.Evidence == "blocked auth" }
