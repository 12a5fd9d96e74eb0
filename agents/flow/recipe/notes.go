package recipe

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"ggboss/agents/flow/stack"
)

type object map[string]json.RawMessage

// written is the keys that a file has, known or not.
type written struct {
	keys object
	parts
}

type parts struct {
	Presets  map[string]object `json:"agent_presets"`
	Manifest object            `json:"manifest"`
}

// notes lists what a file asks for and does not get.
func notes(path string, f file, given written) (list []string) {
	if f.Conventions {
		list = append(list, path+": conventions is true, but ggboss does not run that stage")
	}
	if f.SecurityAudit {
		list = append(list, path+": security_audit is true, but ggboss does not run that stage")
	}
	var compose object
	_ = json.Unmarshal(given.Manifest["compose"], &compose) // it fails only if there is none
	keys := slices.Concat(unknown[file]("", given.keys), unknown[manifest]("manifest.", given.Manifest), unknown[stack.Config]("manifest.compose.", compose))
	for _, name := range slices.Sorted(maps.Keys(given.Presets)) {
		keys = append(keys, unknown[Preset]("agent_presets."+name+".", given.Presets[name])...)
	}
	for _, key := range keys {
		list = append(list, fmt.Sprintf("%s: there is no setting %s; it is ignored", path, key))
	}
	return list
}

// unknown lists the keys that T has no field for. Those that start with $, _ or // are comments by custom.
func unknown[T any](prefix string, given object) (keys []string) {
	fields := reflect.VisibleFields(reflect.TypeFor[T]())
	for _, key := range slices.Sorted(maps.Keys(given)) {
		known := slices.ContainsFunc(fields, func(field reflect.StructField) bool {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			return strings.EqualFold(name, key)
		})
		if !known && strings.IndexAny(key, "$_/") != 0 {
			keys = append(keys, prefix+key)
		}
	}
	return keys
}
