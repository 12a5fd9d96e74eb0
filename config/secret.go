package config

import (
	"slices"
	"strings"
)

// minSecret keeps a password such as "postgres" from being blanked out of ordinary text.
const minSecret = 12

// SecretName reports whether a variable is named as keys are.
func SecretName(name string) bool {
	return slices.ContainsFunc([]string{"KEY", "TOKEN", "SECRET", "PASSWORD"}, func(end string) bool { return strings.HasSuffix(strings.ToUpper(name), end) })
}

// Conceal writes $NAME wherever a text has the value of one of the environment's keys.
func (e Environment) Conceal(text string) string {
	if len(text) < minSecret {
		return text
	}
	for _, entry := range e {
		name, value, _ := strings.Cut(entry, "=")
		if value = strings.TrimSpace(value); len(value) >= minSecret && value[0] != '/' && SecretName(name) { // a path only names a key's file
			text = strings.ReplaceAll(text, value, "$"+name)
		}
	}
	return text
}
