package collar

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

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
// private copy of the settings with merge laid over it. It returns the value
// for the CLI's variable.
func (h *Home) build(original, run, merge string) (string, error) {
	root := filepath.Join(run, "home")
	folder := filepath.Join(root, h.Folder)
	if h.Direct {
		root = folder
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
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
			_ = os.Remove(link) // a file that the CLI saved by rename has replaced its link
			if err := os.Symlink(filepath.Join(original, entry.Name()), link); err != nil && !errors.Is(err, os.ErrExist) {
				return "", err
			}
		}
	}
	file, err := config.ReadOptional(filepath.Join(original, h.Settings))
	settings := json.RawMessage("{}")
	if err == nil {
		err = file.DecodeJSON(&settings)
	}
	if err != nil {
		return "", err
	}
	if !json.Valid([]byte(merge)) {
		return "", fmt.Errorf("the collar's home.merge is not JSON: %s", merge)
	}
	return root, os.WriteFile(filepath.Join(folder, h.Settings), mergeJSON(settings, []byte(merge)), 0o600)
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
