package command

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/alecthomas/kong"
)

// refuseEmpty finds an argument that was given with nothing in it, as "$UNSET" is.
// It would otherwise pass for one that was left out, and a default would pick what is acted on.
func refuseEmpty(parsed *kong.Context) error {
	for _, step := range parsed.Path {
		declared := step.Positional
		if step.Flag != nil {
			declared = step.Flag.Value
		}
		if declared != nil && !mayBeEmpty(declared) && isEmpty(parsed.Value(step)) {
			return fmt.Errorf("%s is empty; give it a value, or leave it out", strings.Trim(declared.ShortSummary(), "[]"))
		}
	}
	return nil
}

// mayBeEmpty is true of free text, of a list of words, and of a pointer, which tells empty from absent itself.
func mayBeEmpty(declared *kong.Value) bool {
	words := declared.Flag == nil && declared.IsSlice()
	return words || declared.Tag.PlaceHolder == "TEXT" || declared.Target.Kind() == reflect.Pointer
}

func isEmpty(value reflect.Value) bool {
	if value.Kind() != reflect.Slice {
		return value.Kind() == reflect.String && strings.TrimSpace(value.String()) == ""
	}
	for _, item := range value.Seq2() {
		if isEmpty(item) {
			return true
		}
	}
	return value.Len() == 0
}
