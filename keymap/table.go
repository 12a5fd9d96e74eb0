package keymap

import (
	"fmt"
	"slices"
	"strings"
)

// Binding is a key and the command line that it runs.
type Binding struct {
	Place   Place
	Key     Key
	Command string
	Help    string
}

// Table is every binding. Dispatch, hints, help and the key reference all read it.
type Table struct {
	Prefix   Key
	bindings []Binding
}

// Default returns the table before a user's changes.
func Default() *Table {
	t := &Table{Prefix: mustKey(DefaultPrefix)}
	for _, d := range defaults() {
		for name := range strings.FieldsSeq(d.keys) {
			t.bindings = append(t.bindings, Binding{d.place, mustKey(name), d.command, d.help})
		}
	}
	return t
}

func mustKey(name string) Key {
	key, err := ParseKey(name)
	if err != nil {
		panic(err)
	}
	return key
}

// SetPrefix changes the prefix.
func (t *Table) SetPrefix(name string) error {
	key, err := ParseKey(name)
	if err != nil {
		return err
	}
	if key.Code == Enter || key.Code == Escape {
		return fmt.Errorf("%s cannot be the prefix, because every agent needs it; try C-a", key)
	}
	t.Prefix = key
	return nil
}

// Bind makes a key run a command line. An empty line frees the key.
func (t *Table) Bind(place Place, name, command string) error {
	key, err := ParseKey(name)
	if err != nil {
		return err
	}
	help := command
	for _, d := range defaults() {
		if d.command == command {
			help = d.help
		}
	}
	t.bindings = slices.DeleteFunc(t.bindings, func(b Binding) bool { return b.Place == place && b.Key == key })
	if command != "" {
		t.bindings = append(t.bindings, Binding{place, key, command, help})
	}
	return nil
}

// Lookup returns the command line that a key runs in a place.
func (t *Table) Lookup(place Place, key Key) (command string, bound bool) {
	for _, b := range t.bindings {
		if b.Key == key && b.Place == place {
			return b.Command, true
		}
	}
	if latin := key.Latin(); latin != key {
		return t.Lookup(place, latin)
	}
	return "", false
}

// KeyFor names the first key that runs a command line in a place, or "".
func (t *Table) KeyFor(place Place, command string) string {
	var names []string
	for _, b := range t.bindings {
		if b.Place == place && b.Command == command {
			names = append(names, b.Key.String())
		}
	}
	return append(names, "")[0]
}

// Chord names the prefix and the key after it that run a command line.
func (t *Table) Chord(command string) string {
	if key := t.KeyFor(AfterPrefix, command); key != "" {
		return t.Prefix.String() + " " + key
	}
	return t.Prefix.String() + " : " + command
}

// HelpRow is the keys that share a description.
type HelpRow struct {
	Keys     []string
	Commands []string
	Help     string
}

// Help lists a place's bindings.
func (t *Table) Help(place Place) []HelpRow {
	var rows []HelpRow
	if place == AfterPrefix {
		rows = append(rows, HelpRow{Keys: []string{t.Prefix.String()}, Help: "send " + t.Prefix.String() + " to the agent"})
	}
	for _, b := range t.bindings {
		if b.Place != place {
			continue
		}
		i := slices.IndexFunc(rows, func(row HelpRow) bool { return row.Help == b.Help })
		if i < 0 {
			i, rows = len(rows), append(rows, HelpRow{Help: b.Help})
		}
		if rows[i].Keys = append(rows[i].Keys, b.Key.String()); !slices.Contains(rows[i].Commands, b.Command) {
			rows[i].Commands = append(rows[i].Commands, b.Command)
		}
	}
	return rows
}

// Hint is a command line that is worth showing, and a word for it.
type Hint struct{ Command, Label string }
