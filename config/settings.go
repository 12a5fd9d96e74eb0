package config

import (
	"encoding/json"
	"maps"
)

// Settings is settings.json: the choices made in the workspace that persist.
type Settings struct {
	BossProvider string `json:"bossProvider"`
	BossModel    string `json:"bossModel"`
	// BossThinkingLevel is empty when thinking is off.
	BossThinkingLevel string `json:"bossThinkingLevel"`
	WorkerProvider    string `json:"workerProvider"`
	WorkerModel       string `json:"workerModel"`
}

// SettingsFile is its name in the home.
const SettingsFile = "settings.json"

// Settings reads settings.json.
func (h Home) Settings() (Settings, error) {
	var settings Settings
	file, err := ReadOptional(h.Path(SettingsFile))
	if err == nil {
		err = file.DecodeJSON(&settings)
	}
	return settings, err
}

// ChangeSettings edits settings.json, and keeps the keys that it does not know.
func (h Home) ChangeSettings(change func(*Settings)) error {
	var settings Settings
	all := map[string]json.RawMessage{}
	file, err := ReadOptional(h.Path(SettingsFile))
	if err == nil {
		err = file.DecodeJSON(&settings, &all)
	}
	if err != nil {
		return err
	}
	change(&settings)
	known, _ := json.Marshal(settings) // strings always encode, and decode again
	var changed map[string]json.RawMessage
	_ = json.Unmarshal(known, &changed)
	// Another spelling of a key would outlast the change, and could overrule it.
	maps.DeleteFunc(all, func(key string, _ json.RawMessage) bool {
		_, isOurs := Spelled(maps.Keys(changed), key)
		return isOurs
	})
	maps.Copy(all, changed)
	maps.DeleteFunc(all, func(_ string, value json.RawMessage) bool { return string(value) == `""` })
	return WriteJSON(file.Path, all)
}
