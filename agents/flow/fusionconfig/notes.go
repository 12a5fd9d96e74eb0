package fusionconfig

import (
	"fmt"
	"slices"
	"strings"

	"ggboss/config"
)

// notes lists what a file asks for and does not get.
func notes(source config.File, f file) (list []string) {
	if f.Manifest.Start != "" {
		list = append(list, source.Path+": manifest.start is never run; have a check start what it needs")
	}
	if f.Manifest.AcceptanceDir != "" && command(f.Manifest.Acceptance) == "" {
		list = append(list, source.Path+": manifest.acceptanceDir has no effect without manifest.acceptanceCmd")
	}
	return append(list, config.Ignored(config.Strays[file](source))...)
}

// Rotate spells the synthesizers as the lanes of a roster are spelled. One that names no lane
// is told of, unless it is a preset, which another roster may have.
func (r *Config) Rotate(lanes []Lane) {
	var ids []string
	for _, lane := range lanes {
		ids = append(ids, lane.ID)
	}
	for i, typed := range r.Synthesizers {
		id, isLane := config.Spelled(slices.Values(ids), typed)
		r.Synthesizers[i] = id
		if !isLane && !r.isPresetLane(typed) {
			const note = "%s: synth_rotation names %q, which is none of the lanes (%s); another takes its turn"
			r.Notes = append(r.Notes, fmt.Sprintf(note, r.Path, typed, strings.Join(ids, ", ")))
		}
	}
}

func (r *Config) isPresetLane(id string) bool {
	for name, preset := range r.Presets {
		if preset.Lane(name).ID == id {
			return true
		}
	}
	return false
}
