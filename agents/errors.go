package agents

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// The kinds of failure that a script tells apart.
var (
	ErrRefused    = errors.New("refused")
	ErrNeedsUser  = errors.New("needs a person")
	ErrUnverified = errors.New("outcome unknown")
)

// ErrNoCLI is the fault of an agent on a machine with no agent CLI.
var ErrNoCLI = errors.New("no agent CLI is installed")

type kindError struct {
	kind error
	error
}

func (e kindError) Unwrap() []error { return []error{e.kind, e.error} }

// Refuse returns an error that says nothing was changed.
func Refuse(format string, args ...any) error {
	return kindError{ErrRefused, fmt.Errorf(format, args...)}
}

// NeedUser returns an error that says a person must look at a pane.
func NeedUser(format string, args ...any) error {
	return kindError{ErrNeedsUser, fmt.Errorf(format, args...)}
}

// Doubt returns an error that says input may or may not have landed.
func Doubt(format string, args ...any) error {
	return kindError{ErrUnverified, fmt.Errorf(format, args...)}
}

// Failure is an error in a form that can be kept, with its kind.
type Failure struct {
	Text string `json:"text"`
	Kind string `json:"kind,omitempty"`
}

func kinds() map[string]error {
	return map[string]error{"refused": ErrRefused, "needsUser": ErrNeedsUser, "unverified": ErrUnverified}
}

// FailureOf returns nil for no error.
func FailureOf(err error) *Failure {
	if err == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(kinds())) {
		if errors.Is(err, kinds()[name]) {
			return &Failure{err.Error(), name}
		}
	}
	return &Failure{Text: err.Error()}
}

// Err returns the error again, or nil.
func (f *Failure) Err() error {
	switch {
	case f == nil:
		return nil
	case kinds()[f.Kind] == nil:
		return errors.New(f.Text)
	}
	return kindError{kinds()[f.Kind], errors.New(f.Text)}
}
