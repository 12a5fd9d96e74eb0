package remote

import (
	"errors"

	"ggboss/agents"
	"ggboss/agents/driver"
	"ggboss/agents/evidence"
	"ggboss/agents/git"
	"ggboss/agents/lane/site"
	"ggboss/app/wire"
)

type verb string

// The verbs. Only command goes from the host to the user's machine.
const (
	hold      verb = "hold"
	draft     verb = "draft"
	deliver   verb = "deliver"
	reclaim   verb = "reclaim"
	interrupt verb = "interrupt"
	choose    verb = "choose"
	compact   verb = "compact"
	abandon   verb = "abandon"
	suspend   verb = "suspend"
	resume    verb = "resume"
	drop      verb = "drop"
	begin     verb = "begin"
	protect   verb = "protect"
	diff      verb = "diff"
	examine   verb = "examine"
	inLane    verb = "lane"
	command   verb = "command"
)

// call is a verb, with those of the fields that it needs.
type call struct {
	ID       int64            `json:"id"`
	Verb     verb             `json:"verb"`
	Message  agents.Message   `json:"message,omitzero"`
	Question string           `json:"question,omitempty"`
	Choice   int              `json:"choice,omitempty"`
	Why      string           `json:"why,omitempty"`
	Base     git.Snapshot     `json:"base,omitzero"`
	Inquiry  evidence.Inquiry `json:"inquiry,omitzero"`
	Order    *site.Order      `json:"order,omitempty"`
	Request  wire.Request     `json:"request,omitzero"`
}

type result struct {
	ID    int64  `json:"id"`
	Error string `json:"error,omitempty"`
	// Kind is the text of the one among errorKinds that the error is.
	Kind string `json:"kind,omitempty"`

	Text     string            `json:"text,omitempty"`
	Found    bool              `json:"found,omitempty"`
	Receipt  agents.Receipt    `json:"receipt,omitempty"`
	Start    evidence.Start    `json:"start,omitzero"`
	Evidence evidence.Evidence `json:"evidence,omitzero"`
	Report   site.Report       `json:"report,omitzero"`
	Reply    wire.Reply        `json:"reply,omitzero"`
}

func errorKinds() []error {
	return []error{driver.ErrNotSent, agents.ErrRefused, agents.ErrNeedsUser, agents.ErrUnverified}
}

func (c call) outcome(r result, err error) *result {
	if r.ID = c.ID; err != nil {
		r.Error = err.Error()
	}
	for _, kind := range errorKinds() {
		if r.Kind == "" && errors.Is(err, kind) {
			r.Kind = kind.Error()
		}
	}
	return &r
}

// farError is an error of the other end's.
type farError struct{ text, kind string }

func (e farError) Error() string        { return e.text }
func (e farError) Is(target error) bool { return target.Error() == e.kind }

func (r result) err() error {
	if r.Error == "" {
		return nil
	}
	return farError{r.Error, r.Kind}
}
