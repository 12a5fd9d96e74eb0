package flow

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"ggboss/agents"
)

// ErrDenied is the cause when an agent has asked for a permission, and nobody answered.
var ErrDenied = errors.New("nobody gave the permission that was asked for")

// Denial is a request of one of a run's agents that was not granted.
type Denial struct {
	Agent agents.Name `json:"agent"`
	agents.Denial
}

// attended reports whether a question would reach the user. A script waits for the result, and nothing else.
func (r *Run) attended() bool { return r.Script == nil || r.unwatched.Load() }

func (t takenTurn) denials() (denials []Denial) {
	for _, denial := range t.Denied {
		denials = append(denials, Denial{t.Agent, denial})
	}
	return denials
}

// denials lists those of all the run's turns, each once.
func (r *Run) denials() (all []Denial) {
	for _, turn := range r.record.takenTurns() {
		for _, denial := range turn.denials() {
			if !slices.Contains(all, denial) {
				all = append(all, denial)
			}
		}
	}
	return all
}

func unanswered(denials []Denial) error {
	var requests []string
	for _, denial := range denials {
		if !denial.ByUser && !slices.Contains(requests, denial.Request) {
			requests = append(requests, denial.Request)
		}
	}
	if len(requests) == 0 {
		return nil
	}
	return fmt.Errorf("%w, so this was denied: %s", ErrDenied, strings.Join(requests, "; "))
}

// withDenials adds to a workflow's error what nobody was asked for, since the run is then no success.
func (r *Run) withDenials(err error) error {
	denied := unanswered(r.denials())
	if denied == nil {
		return err
	}
	const wayOut = "to be asked, start the run at a terminal or with --detach; or allow it in the CLI's own settings; or pass --yolo"
	if errors.Is(err, ErrDenied) { // the workflow has passed on a part of the same
		err = nil
	}
	return errors.Join(err, fmt.Errorf("%w\n%s", denied, wayOut))
}

func deniedText(denials []Denial) string {
	var lines []string
	for _, denial := range denials {
		who := "nobody answered"
		if denial.ByUser {
			who = "by you"
		}
		lines = append(lines, fmt.Sprintf("%s: %s (%s)", denial.Agent, denial.Request, who))
	}
	return Bullets("Denied", lines)
}
