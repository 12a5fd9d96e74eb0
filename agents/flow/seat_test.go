package flow

import (
	"errors"
	"testing"
)

func TestTheLastAcceptableObjectInAnAnswerIsRead(t *testing.T) {
	type verdict struct{ Status string }
	read := JSON(func(v *verdict) error {
		if v.Status == "" {
			return errors.New("it has no status")
		}
		return nil
	})
	for reply, want := range map[string]string{
		`{"status":"a"}`: "a",
		"In func() { x }:\n```json\n{\"status\": \"a } b\"}\n```":            "a } b",
		`Like {"status":"example"}, so {"status":"real"}, with {"other":1}.`: "real",
		`{"inner":{"status":"a"}}`:                                           "it has no status",
		`{"status":"cut o`:                                                   "it holds no JSON object",
	} {
		value, err := read(reply)
		if err != nil {
			value.Status = err.Error()
		}
		if value.Status != want {
			t.Errorf("%q reads as %q, want %q", reply, value.Status, want)
		}
	}
}
