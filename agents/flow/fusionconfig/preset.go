package fusionconfig

import (
	"cmp"
	"slices"
	"strings"

	"ggboss/agents/collar"
	"ggboss/config"
)

// Preset is an agent that a roster can name.
type Preset struct {
	ID            string  `json:"id"`
	Tool          string  `json:"tool"`
	Model         string  `json:"model"`
	Label         string  `json:"label,omitempty"`
	OSS           bool    `json:"oss,omitempty"`
	LocalProvider string  `json:"localProvider,omitempty"`
	OpenRouter    bool    `json:"openrouter,omitempty"`
	Local         bool    `json:"local,omitempty"`
	Persona       string  `json:"persona,omitempty"`
	Timeout       minutes `json:"timeoutMinutes,omitempty"`
}

func (p Preset) check() (key, problem string) {
	switch {
	case config.CheckName("a tool", strings.TrimSpace(p.Tool)) != nil:
		return "tool", "must name a tool, such as claude, codex, cursor or gemini"
	case !usableModel(strings.TrimSpace(p.Model)):
		return "model", "cannot start with '-' or hold a space"
	case !slices.Contains([]string{"", "ollama", "lmstudio"}, config.Word(p.LocalProvider)):
		return "localProvider", "must be ollama or lmstudio"
	case p.OSS && p.OpenRouter:
		return "openrouter", "cannot be true together with oss"
	case p.Timeout != 0 && !p.Timeout.valid():
		return "timeoutMinutes", minutesRule
	}
	return "", ""
}

// Lane is the lane that the preset gives, when it is listed under name.
func (p Preset) Lane(name string) Lane {
	tool, _ := toolNamed(strings.TrimSpace(p.Tool))
	switch {
	case tool != "codex": // the providers are reached through Codex alone
	case p.OpenRouter:
		tool = "openrouter"
	case p.OSS && config.Word(p.LocalProvider) == "lmstudio":
		tool = "lmstudio"
	case p.OSS:
		tool = "oss"
	}
	id, model := cmp.Or(p.ID, name), collar.Choice{Collar: tool, Model: strings.TrimSpace(p.Model)}
	if config.CheckName("a lane", id) != nil || strings.Contains(id, "..") || strings.HasSuffix(id, ".") || strings.HasSuffix(id, ".lock") {
		id = slug(id)
	}
	return Lane{ID: id, Model: model, Label: cmp.Or(p.Label, model.String()), Persona: p.Persona, Timeout: p.Timeout.duration(), Local: p.Local || runsLocally(tool)}
}
