package flow

import (
	"bytes"
	"encoding/json"
	"slices"

	"ggboss/agents/worktree"
)

// addenda are what any workflow's result may have, beside its own fields.
type addenda struct {
	Denied  []Denial        `json:"denied,omitempty"`
	Remarks []string        `json:"remarks,omitempty"`
	Lost    []worktree.Loss `json:"lost,omitempty"`
}

// annotated is a workflow's result, with what its run has seen meanwhile.
type annotated struct {
	Result
	addenda addenda
	text    string
}

func (r *Run) annotate(result Result) Result {
	r.mu.Lock()
	defer r.mu.Unlock()
	text := deniedText(r.denials()) + r.afterword.text()
	if result == nil || text == "" {
		return result
	}
	return annotated{result, addenda{r.denials(), r.afterword.allRemarks(), r.afterword.Losses}, text}
}

// Text implements Result.
func (a annotated) Text() string { return a.Result.Text() + a.text }

// MarshalJSON adds fields to the result's own object.
func (a annotated) MarshalJSON() ([]byte, error) {
	own, err := json.Marshal(a.Result)
	if err != nil || !bytes.HasPrefix(own, []byte(`{"`)) {
		return own, err
	}
	added, err := json.Marshal(a.addenda)
	if err != nil {
		return nil, err
	}
	return slices.Concat(own[:len(own)-1], []byte(","), added[1:]), nil
}
