package workspace

import (
	"fmt"
	"maps"
	"slices"

	"ggboss/app/command"
	"ggboss/config"
	"ggboss/keymap"
	"ggboss/panes/paint"
)

// Settings is config.toml, checked and ready to use.
type Settings struct {
	Config config.Config
	Keys   *keymap.Table
	Theme  paint.Theme
	// Problem is why the file as it now stands was not taken.
	Problem error
}

func defaultSettings() *Settings {
	return &Settings{Config: config.Default(), Keys: keymap.Default(), Theme: paint.Dracula()}
}

// LoadSettings reads the file whole or not at all. Bindings are parsed here, so a
// bad one is found on saving and not on pressing.
func LoadSettings(home config.Home) (*Settings, error) {
	s := defaultSettings()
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
	if keys.Prefix != "" {
		if err := s.Keys.SetPrefix(keys.Prefix); err != nil {
			return nil, file.Blame(err, "keys", "prefix")
		}
	}
	for _, place := range keymap.Places() {
		bindings := keys.In(string(place.Place))
		for _, key := range slices.Sorted(maps.Keys(bindings)) {
			if err := s.bind(place.Place, key, bindings[key]); err != nil {
				return nil, file.Blame(err, "keys", string(place.Place), key)
			}
		}
	}
	return s, nil
}

func (s *Settings) bind(place keymap.Place, key, line string) error {
	if line != "" {
		if _, err := command.ParseLine(line); err != nil {
			return fmt.Errorf("the binding of %s: %w", key, err)
		}
	}
	return s.Keys.Bind(place, key, line)
}
