package collar

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"ggboss/config"
)

// original is the folder that the CLI would use without ggboss.
func (h *Home) original(env config.Environment) string {
	if dir := env.Get(h.Variable); h.Direct && dir != "" {
		return dir
	}
	return filepath.Join(cmp.Or(env.Get(h.Variable), env.Get("HOME")), h.Folder)
}

// build makes a folder of links to everything in the original, except for a
// private copy of the settings with the merges laid over it. It returns the value
// for the CLI's variable.
func (h *Home) build(original, run string, merges []string) (string, error) {
	root := filepath.Join(run, "home")
	folder := filepath.Join(root, h.Folder)
	if h.Direct {
		root = folder
	}
	if err := HandBack(run); err != nil {
		return "", err
	}
	if err := errors.Join(os.RemoveAll(folder), os.MkdirAll(folder, 0o700)); err != nil {
		return "", err
	}
	const clockStep = 20 * time.Millisecond // a file's time may lag by this much
	if err := (standIn{folder, original, h.Settings, time.Now().Add(-clockStep)}).save(run); err != nil {
		return "", err
	}
	for _, name := range h.Create { // or the CLI would make them here, and its history would not be shared
		if err := os.MkdirAll(filepath.Join(original, name), 0o700); err != nil {
			return "", err
		}
	}
	entries, err := os.ReadDir(original)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return "", err
	}
	for _, entry := range entries {
		if link := filepath.Join(folder, entry.Name()); entry.Name() != h.Settings {
			if err := os.Symlink(filepath.Join(original, entry.Name()), link); err != nil && !errors.Is(err, os.ErrExist) {
				return "", err
			}
		}
	}
	if err := h.linkBeside(original, folder); err != nil {
		return "", err
	}
	file, err := config.ReadOptional(filepath.Join(original, h.Settings))
	settings := json.RawMessage("{}")
	if err == nil {
		err = file.DecodeJSON(&settings)
	}
	if err != nil {
		return "", err
	}
	for _, merge := range merges {
		if !json.Valid([]byte(merge)) {
			return "", fmt.Errorf("the collar's home.merge is not JSON: %s", merge)
		}
		settings = mergeJSON(settings, []byte(merge))
	}
	return root, os.WriteFile(filepath.Join(folder, h.Settings), settings, 0o600)
}

func (h *Home) linkBeside(original, folder string) error {
	for _, name := range h.Beside {
		name = filepath.Base(name)
		err := os.Symlink(filepath.Join(filepath.Dir(original), name), filepath.Join(filepath.Dir(folder), name))
		if err != nil && !errors.Is(err, os.ErrExist) {
			return err
		}
	}
	return nil
}

// mergeJSON joins objects key by key and lists end to end, so that the user's
// hooks run beside ours.
func mergeJSON(under, over json.RawMessage) json.RawMessage {
	var underKeys, overKeys map[string]json.RawMessage
	if json.Unmarshal(under, &underKeys) == nil && json.Unmarshal(over, &overKeys) == nil && underKeys != nil {
		for key, value := range overKeys {
			underKeys[key] = mergeJSON(underKeys[key], value)
		}
		return []byte(jsonText(underKeys))
	}
	var underItems, overItems []json.RawMessage
	if json.Unmarshal(under, &underItems) == nil && json.Unmarshal(over, &overItems) == nil {
		return []byte(jsonText(append(underItems, overItems...)))
	}
	return bytes.TrimSpace(over)
}
