package command

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"ggboss/app/sound"
	"ggboss/app/update"
	"ggboss/config"
	"ggboss/keymap"
	"ggboss/panes/paint"
)

// Preferences is config.toml, checked and ready to use.
type Preferences struct {
	Config config.Config
	Keys   *keymap.Table
	Theme  paint.Theme
	// Problem is why the file as it now stands was not taken.
	Problem error
}

// DefaultPreferences is what holds with no file.
func DefaultPreferences() *Preferences {
	return &Preferences{Config: config.Default(), Keys: keymap.Default(), Theme: paint.Dracula()}
}

// LoadPreferences reads the file whole or not at all. Bindings are parsed here, so a
// bad one is found on saving and not on pressing.
func (t Table) LoadPreferences(home config.Home) (*Preferences, error) {
	s := DefaultPreferences()
	var err error
	if s.Config, err = home.Load(); err != nil {
		return nil, err
	}
	file, keys := s.Config.File, s.Config.Keys
	for _, name := range slices.Sorted(maps.Keys(s.Config.Theme)) {
		if err := s.Theme.Set(name, s.Config.Theme[name]); err != nil {
			return nil, file.Blame(err, "theme", name)
		}
	}
	for name, url := range s.Config.Stations {
		if err := (sound.Station{Name: name, URL: url}).Check(); err != nil {
			return nil, file.Blame(err, "stations", name)
		}
	}
	if _, err := update.ParseSource(s.Config.Update.Source); err != nil && s.Config.Update.Source != "" {
		return nil, file.Blame(err, "update", "source")
	}
	if _, err := (update.Source{}).SignedFor(s.Config.Update.Key); err != nil {
		return nil, file.Blame(err, "update", "key")
	}
	s.Config.Update = update.Completed(s.Config.Update)
	s.Config.Keys.Prefix = cmp.Or(keys.Prefix, keymap.DefaultPrefix)
	if err := s.Keys.SetPrefix(s.Config.Keys.Prefix); err != nil {
		return nil, file.Blame(err, "keys", "prefix")
	}
	for _, place := range keymap.Places() {
		bindings := keys.In(string(place.Place))
		for _, key := range slices.Sorted(maps.Keys(bindings)) {
			if err := s.bind(t, place.Place, key, bindings[key]); err != nil {
				return nil, file.Blame(err, "keys", string(place.Place), key)
			}
		}
	}
	return s, nil
}

func (s *Preferences) bind(table Table, place keymap.Place, key, line string) error {
	if line != "" {
		if _, err := table.ParseLine(line); err != nil {
			return fmt.Errorf("the binding of %s: %w", key, err)
		}
	}
	return s.Keys.Bind(place, key, line)
}
