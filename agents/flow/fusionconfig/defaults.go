package fusionconfig

func defaults(root string) file {
	f := file{
		Presets: map[string]Preset{},
		Rosters: map[string][]string{
			"open-weight-heavy": {"gptoss", "cursor-kimi", "claude-sonnet"},
			"open-weight-pure":  {"gptoss", "cursor-kimi", "qwen-coder"},
			"openrouter":        {"or-qwen-coder", "or-deepseek", "or-glm"},
			"sonnet-family":     {"claude:sonnet", "cursor:claude-4.6-sonnet-medium-thinking", "cursor:claude-4.5-sonnet", "openrouter:anthropic/claude-sonnet-4.6"},
			"frontier":          {"codex-gpt5", "claude-opus", "gemini-pro"},
			"diverse":           {"gptoss", "cursor-kimi", "gemini-pro"},
			"all-local":         {"gptoss", "qwen-coder", "claude-sonnet"},
		},
		DefaultRoster: Installed,
		Synthesizers:  []string{"claude-sonnet", "gptoss", "cursor-kimi"},
		Manifest:      propose(root).manifest(),
		MaxParallel:   3, Timeout: 30, LocalTimeout: 60, MaxIterations: 4, MaxRounds: 3, MaxRetries: 5, MinLanes: 1, SecurityRounds: 1,
	}
	f.Manifest.PortBase, f.Manifest.PortOffset = 4300, 10
	for _, preset := range []Preset{
		{ID: "gptoss", Tool: "codex", Model: "gpt-oss:120b", OSS: true},
		{ID: "qwen-coder", Tool: "codex", Model: "qwen2.5-coder:7b", OSS: true},
		{ID: "claude-sonnet", Tool: "claude", Model: "sonnet"},
		{ID: "claude-opus", Tool: "claude", Model: "opus"},
		{ID: "codex-gpt5", Tool: "codex"},
		{ID: "gemini-flash", Tool: "gemini", Model: "flash"},
		{ID: "gemini-pro", Tool: "gemini", Model: "pro"},
		{ID: "cursor-gpt5", Tool: "cursor", Model: "auto"},
		{ID: "cursor-sonnet", Tool: "cursor", Model: "claude-4.5-sonnet"},
		{ID: "cursor-kimi", Tool: "cursor", Model: "auto"},
		{ID: "or-qwen-coder", Tool: "codex", Model: "qwen/qwen3-coder", OpenRouter: true},
		{ID: "or-deepseek", Tool: "codex", Model: "deepseek/deepseek-chat-v3.1", OpenRouter: true},
		{ID: "or-glm", Tool: "codex", Model: "z-ai/glm-4.6", OpenRouter: true},
		{ID: "or-kimi", Tool: "codex", Model: "moonshotai/kimi-k3", OpenRouter: true},
	} {
		f.Presets[preset.ID] = preset
	}
	return f
}
