package collar

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"ggboss/config"
)

// LoginKind is how a CLI pays for its models.
type LoginKind uint8

// The kinds of login.
const (
	UncheckedLogin LoginKind = iota // ggboss has no way to ask this CLI
	DoubtfulLogin
	NoLogin
	Subscription
	APIKey
)

// Login is what is stored for a CLI, which only a model call could prove valid. It never holds a secret.
type Login struct {
	Kind LoginKind
	// Source is the plan or the place of the key, or else what is amiss.
	Source string
	Fix    string
	// Lacks names the variables that would give the CLI a login, if it has none.
	Lacks []string
}

// Ask runs the CLI with arguments that only report, and returns its standard output and error.
func (c *Collar) Ask(ctx context.Context, env config.Environment, program string, args ...string) (stdout, stderr string, err error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	var output, complaint strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = env.Without(c.Unset...), "/", &output, &complaint, time.Second
	err = cmd.Run()
	return output.String(), complaint.String(), cmp.Or(ctx.Err(), err)
}

// Login finds out how the CLI at a path is logged in.
func (c *Collar) Login(ctx context.Context, env config.Environment, program string) Login {
	if len(c.Needs) > 0 {
		lacks := slices.DeleteFunc(slices.Clone(c.Needs), func(name string) bool { return env.Get(name) != "" })
		if len(lacks) > 0 {
			return Login{Kind: NoLogin, Fix: "set " + strings.Join(lacks, " and "), Lacks: lacks}
		}
		return Login{Kind: APIKey, Source: "$" + strings.Join(c.Needs, ", $")}
	}
	if c.redirects([]map[string]string{c.Env}) {
		return Login{Source: "its collar names another service"}
	}
	env = c.environment(env, variables{}, nil)
	switch filepath.Base(c.Program) {
	case "claude":
		return c.claudeLogin(ctx, env, program)
	case "codex":
		return c.codexLogin(ctx, env, program)
	case "gemini":
		return geminiLogin(env)
	case "qwen":
		return qwenLogin(env)
	case "cursor-agent":
		return c.cursorLogin(ctx, env, program)
	}
	return Login{}
}

// firstSet names the first of some variables that has a value.
func firstSet(env config.Environment, names ...string) string {
	for _, name := range names {
		if env.Get(name) != "" {
			return "$" + name
		}
	}
	return ""
}

func (c *Collar) claudeLogin(ctx context.Context, env config.Environment, program string) Login {
	const fix = "run claude auth login, or set ANTHROPIC_API_KEY"
	output, _, _ := c.Ask(ctx, env, program, "auth", "status") // it exits 1 when logged out
	status := gjson.Parse(output)
	switch loggedIn, provider := status.Get("loggedIn"), status.Get("apiProvider").Str; {
	case !loggedIn.IsBool():
		return Login{Kind: DoubtfulLogin, Source: "claude auth status gave no answer", Fix: "update it with " + c.Install}
	case !loggedIn.Bool():
		return Login{Kind: NoLogin, Fix: fix, Lacks: []string{"ANTHROPIC_API_KEY"}}
	case provider != "" && provider != "firstParty":
		return Login{Kind: APIKey, Source: provider}
	// The CLI reports a gateway's token just as it does a subscription's.
	case env.Get("ANTHROPIC_AUTH_TOKEN") != "":
		return Login{Kind: APIKey, Source: "$ANTHROPIC_AUTH_TOKEN"}
	case strings.HasPrefix(status.Get("authMethod").Str, "api_key") || status.Get("apiKeySource").Str != "":
		return Login{Kind: APIKey, Source: cmp.Or(firstSet(env, "ANTHROPIC_API_KEY"), status.Get("apiKeySource").Str)}
	}
	return Login{Kind: Subscription, Source: cmp.Or(status.Get("subscriptionType").Str, firstSet(env, "CLAUDE_CODE_OAUTH_TOKEN"))}
}

func (c *Collar) codexLogin(ctx context.Context, env config.Environment, program string) Login {
	var settings struct {
		Provider  string `toml:"model_provider"`
		Providers map[string]struct {
			Key       string `toml:"env_key"`
			UsesLogin bool   `toml:"requires_openai_auth"`
		} `toml:"model_providers"`
	}
	text, _ := os.ReadFile(codexConfig(env))
	_ = toml.Unmarshal(text, &settings) // the CLI reports its own file's faults
	for _, argument := range c.Extra {
		if name, chooses := strings.CutPrefix(argument, "model_provider="); chooses {
			settings.Provider = strings.Trim(name, `"'`)
		}
	}
	switch provider := settings.Providers[settings.Provider]; {
	case cmp.Or(settings.Provider, "openai") == "openai" || provider.UsesLogin:
	case provider.Key == "":
		return Login{Source: "it uses the provider " + settings.Provider}
	case env.Get(provider.Key) == "":
		amiss := "the provider " + settings.Provider + " has no key"
		return Login{Kind: NoLogin, Source: amiss, Fix: "set " + provider.Key, Lacks: []string{provider.Key}}
	default:
		return Login{Kind: APIKey, Source: "$" + provider.Key}
	}
	if key := firstSet(env, "CODEX_API_KEY"); key != "" { // a turn with no terminal takes it over any login
		return Login{Kind: APIKey, Source: key}
	}
	// The answer quotes a part of the key, so none of it is passed on.
	stdout, stderr, err := c.Ask(ctx, env, program, "login", "status")
	switch said := stdout + stderr; {
	case strings.Contains(said, "Not logged in") && env.Get("OPENAI_API_KEY") != "":
		const fix = "run printenv OPENAI_API_KEY | codex login --with-api-key"
		return Login{Kind: NoLogin, Source: "OPENAI_API_KEY alone is not enough", Fix: fix, Lacks: c.Vendor.Keys}
	case strings.Contains(said, "Not logged in"):
		return Login{Kind: NoLogin, Fix: "run codex login", Lacks: c.Vendor.Keys}
	case err == nil && strings.Contains(said, "ChatGPT"):
		return Login{Kind: Subscription, Source: "ChatGPT"}
	case err == nil && strings.Contains(said, "API key"):
		return Login{Kind: APIKey, Source: "saved by codex login"}
	}
	return Login{Kind: DoubtfulLogin, Source: "codex login status gave no answer", Fix: "run codex login status, and mend what it reports"}
}

// geminiLogin reads files, since the CLI has no command that tells.
const unserved = "Gemini CLI no longer serves a personal Google account"

// IsUnserved reports whether the CLI has a login that its maker no longer takes. It starts no process.
func (c *Collar) IsUnserved(env config.Environment) bool {
	return filepath.Base(c.Program) == "gemini" && geminiLogin(env).Source == unserved
}

func geminiLogin(env config.Environment) Login {
	const fix = "run gemini, and choose how to sign in with /auth"
	folder := filepath.Join(cmp.Or(env.Get("GEMINI_CLI_HOME"), env.Get("HOME")), ".gemini")
	var settings struct {
		Security struct{ Auth struct{ SelectedType string } }
	}
	file, err := config.ReadOptional(filepath.Join(folder, "settings.json"))
	if err = cmp.Or(err, file.DecodeJSON(&settings)); err != nil {
		return Login{Kind: DoubtfulLogin, Source: file.Path + " cannot be read", Fix: "mend that file"}
	}
	read := func(name string) string {
		text, _ := os.ReadFile(filepath.Join(folder, name)) // one that is missing holds no login
		return string(text)
	}
	key := firstSet(env, "GEMINI_API_KEY", "GOOGLE_API_KEY")
	for _, name := range []string{".env", "../.env"} {
		if key == "" && strings.Contains(read(name), "GEMINI_API_KEY=") {
			key = filepath.Join(folder, name)
		}
	}
	// With the tokens in the system's keychain, only the account is on disk.
	google := read("oauth_creds.json") != "" || gjson.Get(read("google_accounts.json"), "active").Str != ""
	hasProject := firstSet(env, "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_PROJECT_ID") != "" || strings.Contains(read(".env")+read("../.env"), "GOOGLE_CLOUD_PROJECT")
	switch method := settings.Security.Auth.SelectedType; {
	case method == "oauth-personal" && google && !hasProject:
		return Login{Kind: NoLogin, Source: unserved, Fix: "choose an API key with /auth in gemini, or set GOOGLE_CLOUD_PROJECT for a work account"}
	case method == "oauth-personal" && google:
		return Login{Kind: Subscription, Source: "Google account"}
	case method == "gemini-api-key" && key != "":
		return Login{Kind: APIKey, Source: key}
	case method == "gemini-api-key" && read("gemini-credentials.json") != "":
		return Login{Kind: APIKey, Source: "saved by gemini"}
	case method == "gemini-api-key":
		return Login{
			Kind: DoubtfulLogin, Source: "it is set to use an API key, and none is in the environment",
			Fix: "set GEMINI_API_KEY, unless the key is in your keychain", Lacks: []string{"GEMINI_API_KEY"},
		}
	case method == "" && (key != "" || google):
		return Login{Kind: DoubtfulLogin, Source: "it has credentials, but no way to sign in is chosen", Fix: fix}
	case method == "":
		return Login{Kind: NoLogin, Fix: fix, Lacks: []string{"GEMINI_API_KEY"}}
	case method == "oauth-personal":
		return Login{Kind: NoLogin, Fix: fix}
	case method == "vertex-ai" && key == "" && env.Get("GOOGLE_CLOUD_PROJECT") == "":
		return Login{Source: "it uses " + method, Lacks: []string{"GOOGLE_API_KEY"}}
	default:
		return Login{Source: "it uses " + method}
	}
}

// qwenLogin tells only which key its chosen model lacks. The CLI speaks to many vendors, so a key
// is for it only where its settings pair that key with an address.
func qwenLogin(env config.Environment) Login {
	folder := cmp.Or(env.Get("QWEN_HOME"), filepath.Join(env.Get("HOME"), ".qwen"))
	var settings struct {
		Model          struct{ Name string }
		Env            map[string]string
		ModelProviders map[string][]struct{ ID, EnvKey string }
	}
	file, err := config.ReadOptional(filepath.Join(folder, "settings.json"))
	if cmp.Or(err, file.DecodeJSON(&settings)) != nil {
		return Login{}
	}
	own, _ := os.ReadFile(filepath.Join(folder, ".env")) // one that is missing holds no key
	for _, models := range settings.ModelProviders {
		for _, model := range models {
			key := model.EnvKey
			switch {
			case model.ID != settings.Model.Name || key == "":
			case env.Get(key) != "":
				return Login{Kind: APIKey, Source: "$" + key}
			case settings.Env[key] == "" && !strings.Contains(string(own), key+"="):
				return Login{Source: "its model's key " + key + " is not set", Lacks: []string{key}}
			}
		}
	}
	return Login{}
}

func (c *Collar) cursorLogin(ctx context.Context, env config.Environment, program string) Login {
	if key := firstSet(env, c.Vendor.Keys...); key != "" {
		return Login{Kind: APIKey, Source: key}
	}
	stdout, stderr, _ := c.Ask(ctx, env, program, "status") // only its words are documented
	said := strings.ToLower(stdout + stderr)
	if strings.Contains(said, "not logged in") || strings.Contains(said, "not authenticated") {
		return Login{Kind: NoLogin, Fix: "run cursor-agent login", Lacks: c.Vendor.Keys}
	}
	return Login{}
}
