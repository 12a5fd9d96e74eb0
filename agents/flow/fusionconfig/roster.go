package fusionconfig

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/config"
)

const (
	minLanes, maxLanes = 2, 16
	// maxID leaves room in a name for the number that tells twins apart.
	maxID = 60
)

// Lane is one agent of a run.
type Lane struct {
	// ID is fit for a pane, a folder and a part of a branch's name.
	ID             string
	Model          collar.Choice
	Label, Persona string
	// Timeout is 0 if the lane has none of its own.
	Timeout time.Duration
	Local   bool
}

// AllRosters is the named rosters, with the one of the installed CLIs.
func (r Config) AllRosters() map[string][]string {
	all := map[string][]string{Installed: append([]string{}, r.Installed...)}
	maps.Copy(all, r.Rosters)
	return all
}

// Lanes reads a roster's name or a comma list of agents. "" is the default roster.
func (r Config) Lanes(roster string) ([]Lane, error) {
	rosters := r.AllRosters()
	roster, named := config.Spelled(maps.Keys(rosters), cmp.Or(strings.TrimSpace(roster), r.DefaultRoster))
	items := rosters[roster]
	if !named {
		items = strings.Split(roster, ",")
	}
	if roster == Installed && len(items) == 0 {
		return nil, agents.Refuse("no agent CLI is installed; ggboss doctor says how to get one")
	}
	var lanes []Lane
	for _, item := range items {
		if item = strings.TrimSpace(item); item == "" {
			continue
		}
		lane, err := r.lane(item)
		if err != nil && named {
			return nil, fmt.Errorf("%s: rosters.%s: %w", cmp.Or(r.Path, FileName), roster, err)
		} else if err != nil {
			return nil, err
		}
		lanes = append(lanes, lane)
	}
	if len(lanes) < minLanes || len(lanes) > maxLanes {
		return nil, agents.Refuse("a run takes %d to %d agents, and the roster %q has %d; see ggboss agents", minLanes, maxLanes, roster, len(lanes))
	}
	tellApart(lanes)
	return lanes, nil
}

// tellApart numbers repeated ids. Case is ignored, as some file systems ignore it.
func tellApart(lanes []Lane) {
	has := func(among []Lane, id string) bool {
		return slices.ContainsFunc(among, func(lane Lane) bool { return strings.EqualFold(lane.ID, id) })
	}
	for i, lane := range lanes {
		if !has(lanes[:i], lane.ID) {
			continue
		}
		id := lane.ID
		if len(id) > maxID {
			id = slug(id)
		}
		n := 2
		for has(lanes, fmt.Sprint(id, "-", n)) {
			n++
		}
		lanes[i].ID = fmt.Sprint(id, "-", n)
	}
}

func (r Config) lane(item string) (Lane, error) {
	if name, found := config.Spelled(maps.Keys(r.Presets), item); found {
		return r.Presets[name].Lane(name), nil
	}
	name, suffix := item, ""
	if at := strings.LastIndexByte(item, '@'); at >= 0 {
		name, suffix = item[:at], strings.ToLower(item[at+1:])
	}
	var lane Lane
	if preset, found := config.Spelled(maps.Keys(r.Presets), name); found {
		lane = r.Presets[preset].Lane(preset)
	} else {
		model, err := r.model(name)
		if err != nil {
			return lane, err
		}
		short := cmp.Or(map[string]string{"openrouter": "or", "lmstudio": "lms"}[model.Collar], model.Collar)
		lane = Lane{ID: short + "-" + model.Model, Model: model, Label: item, Local: runsLocally(model.Collar)}
	}
	lane.ID = slug(lane.ID + "-" + suffix)
	if slices.Contains([]string{"low", "medium", "high", "xhigh", "max"}, suffix) {
		lane.Model.Effort = suffix
	}
	return lane, nil
}

func (r Config) model(text string) (collar.Choice, error) {
	prefix, model, hasPrefix := strings.Cut(text, ":")
	tool, known := toolNamed(strings.TrimSpace(prefix))
	model = strings.TrimSpace(model)
	switch {
	case hasPrefix && (config.CheckName("a tool", tool) != nil || !usableModel(model)), !hasPrefix && !usableModel(text):
		return collar.Choice{}, agents.Refuse("%q is not an agent; write TOOL:MODEL[@SUFFIX], with commas between agents", text)
	case hasPrefix || known:
		return collar.Choice{Collar: tool, Model: model}, nil
	case r.Choose != nil:
		if choice, err := r.Choose(text); err != nil || choice.Collar != "" {
			return choice, err
		}
	}
	return collar.Choice{}, agents.Refuse("there is no agent or roster %q; write TOOL:MODEL, or name presets (%s) or one roster (%s)",
		text, strings.Join(slices.Sorted(maps.Keys(r.Presets)), ", "), strings.Join(slices.Sorted(maps.Keys(r.Rosters)), ", "))
}

// toolNamed returns the collar that a prefix means, and whether every ggboss has it.
func toolNamed(prefix string) (string, bool) {
	switch lower := strings.ToLower(prefix); lower {
	case "or":
		return "openrouter", true
	case "codex-oss":
		return "oss", true
	case "lms":
		return "lmstudio", true
	case "claude", "codex", "gemini", "cursor", "openrouter", "oss", "lmstudio", "ggcoder", "glm", "moonshot", "qwen":
		return lower, true
	}
	return prefix, false
}

func runsLocally(tool string) bool { return tool == "oss" || tool == "lmstudio" }

// usableModel refuses what a CLI would take for a flag, and a list that lacks its commas.
func usableModel(model string) bool {
	return !strings.HasPrefix(model, "-") && !strings.ContainsFunc(model, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
}

func slug(text string) string {
	id := strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }), "-")
	return cmp.Or(strings.TrimRight(id[:min(len(id), maxID)], "-"), "lane")
}
