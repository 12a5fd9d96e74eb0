package collar

import (
	"slices"

	"ggboss/agents"
	"ggboss/config"
)

// Asking is how to run a turn that may write so that the CLI's permission requests reach ggboss.
// The prompt then goes by the protocol, and these are all of the arguments but the collar's Extra.
type Asking struct {
	Protocol Protocol `toml:"protocol"`
	Args     []string `toml:"args"`
	Model    []string `toml:"model"`
	Effort   []string `toml:"effort"`
	// Key is a variable that the CLI reads only when it is run in the plain way. If it is set, it is
	// handed over by the protocol, and WithKey keeps the CLI from storing it.
	Key     string   `toml:"key"`
	WithKey []string `toml:"with_key"`
}

// Asks reports whether a turn is run by the collar's Asking.
func (c *Collar) Asks(l Launch, job agents.Job) bool {
	return c.Exec.Asking.Protocol != "" && job.Writes && !l.Yolo && job.Fork.ID == ""
}

func (c *Collar) askingArguments(l Launch) []string {
	a := c.Exec.Asking
	hasKey := a.Key != "" && l.Env.Get(a.Key) != ""
	return slices.Concat(a.Args, c.Extra, when(l.Model != "", a.Model), when(l.Effort != "", a.Effort), when(hasKey, a.WithKey))
}

// dropOutdatedAsking is for a file that has been laid over a collar. One that says how a writing
// turn is run would be overruled by the Asking of its base.
func (c *Collar) dropOutdatedAsking(file config.File) {
	sets := func(key string) bool { return file.Line("exec", key) != 0 }
	if (sets("args") || sets("write") || sets("last")) && c.Exec != nil && file.Line("exec", "asking", "protocol") == 0 {
		c.Exec.Asking = Asking{}
	}
}
