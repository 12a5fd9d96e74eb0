package agents

import (
	"errors"
	"fmt"
)

// The kinds of failure that a script tells apart.
var (
	ErrRefused    = errors.New("refused")
	ErrNeedsUser  = errors.New("needs a person")
	ErrUnverified = errors.New("outcome unknown")
)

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
