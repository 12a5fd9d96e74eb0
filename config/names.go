package config

import (
	"iter"
	"strings"
)

// Spelled finds the name that someone means: the very one or, failing that, the only one that differs in letter case.
func Spelled(names iter.Seq[string], typed string) (name string, found bool) {
	alike := 0
	for candidate := range names {
		if candidate == typed {
			return typed, true
		}
		if strings.EqualFold(candidate, typed) {
			name = candidate
			alike++
		}
	}
	if alike != 1 {
		return typed, false
	}
	return name, true
}

// Word is a value out of a fixed set, in the lower case that the set is written in.
func Word[T ~string](typed T) T { return T(strings.ToLower(strings.TrimSpace(string(typed)))) }
