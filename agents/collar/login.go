package collar

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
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
		return Login{Kind: APIKey, Source: "$" + strings.Join(c.Needs, ", $")}
	}
	for name, value := range c.Env {
		if !strings.HasSuffix(name, "?") {
			env = env.With(name, variables{}.expand(value, env))
		}
	}
	switch filepath.Base(c.Program) {
	case "claude":
		return c.claudeLogin(ctx, env, program)
	case "codex":
		return c.codexLogin(ctx, env, program)
	case "gemini":
		return geminiLogin(env)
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
		return Login{DoubtfulLogin, "claude auth status gave no answer", "update it with " + c.Install}
	case !loggedIn.Bool():
		return Login{NoLogin, "", fix}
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
	text, _ := os.ReadFile(filepath.Join(cmp.Or(env.Get("CODEX_HOME"), filepath.Join(env.Get("HOME"), ".codex")), "config.toml"))
	_ = toml.Unmarshal(text, &settings) // the CLI reports its own file's faults
	switch provider := settings.Providers[settings.Provider]; {
	case cmp.Or(settings.Provider, "openai") == "openai" || provider.UsesLogin:
	case provider.Key == "":
		return Login{Source: "it uses the provider " + settings.Provider}
	case env.Get(provider.Key) == "":
		return Login{NoLogin, "the provider " + settings.Provider + " has no key", "set " + provider.Key}
	default:
		return Login{Kind: APIKey, Source: "$" + provider.Key}
	}
	// The answer quotes a part of the key, so none of it is passed on.
	stdout, stderr, err := c.Ask(ctx, env, program, "login", "status")
	switch said := stdout + stderr; {
	case strings.Contains(said, "Not logged in") && env.Get("OPENAI_API_KEY") != "":
		return Login{NoLogin, "OPENAI_API_KEY alone is not enough", "run printenv OPENAI_API_KEY | codex login --with-api-key"}
	case strings.Contains(said, "Not logged in"):
		return Login{NoLogin, "", "run codex login"}
	case err == nil && strings.Contains(said, "ChatGPT"):
		return Login{Kind: Subscription, Source: "ChatGPT"}
	case err == nil && strings.Contains(said, "API key"):
		return Login{Kind: APIKey, Source: "saved by codex login"}
	}
	return Login{DoubtfulLogin, "codex login status gave no answer", "run codex login status, and mend what it reports"}
}

// geminiLogin reads files, since the CLI has no command that tells.
func geminiLogin(env config.Environment) Login {
	const fix = "run gemini, and choose how to sign in with /auth"
	folder := filepath.Join(cmp.Or(env.Get("GEMINI_CLI_HOME"), env.Get("HOME")), ".gemini")
	var settings struct {
		Security struct{ Auth struct{ SelectedType string } }
	}
	file, err := config.ReadOptional(filepath.Join(folder, "settings.json"))
	if err = cmp.Or(err, file.DecodeJSON(&settings)); err != nil {
		return Login{DoubtfulLogin, file.Path + " cannot be read", "mend that file"}
	}
	read := func(name string) string {
		text, _ := os.ReadFile(filepath.Join(folder, name)) // one that is missing holds no login
		return string(text)
	}
	key := firstSet(env, "GEMINI_API_KEY", "GOOGLE_API_KEY")
	if key == "" && strings.Contains(read(".env"), "GEMINI_API_KEY=") {
		key = filepath.Join(folder, ".env")
	}
	// With the tokens in the system's keychain, only the account is on disk.
	google := read("oauth_creds.json") != "" || gjson.Get(read("google_accounts.json"), "active").Str != ""
	switch method := settings.Security.Auth.SelectedType; {
	case method == "oauth-personal" && google:
		return Login{Kind: Subscription, Source: "Google account"}
	case method == "gemini-api-key" && key != "":
		return Login{Kind: APIKey, Source: key}
	case method == "gemini-api-key":
		return Login{DoubtfulLogin, "it is set to use an API key, and none is in the environment", "set GEMINI_API_KEY, unless the key is in your keychain"}
	case method == "" && (key != "" || google):
		return Login{DoubtfulLogin, "it has credentials, but no way to sign in is chosen", fix}
	case method == "" || method == "oauth-personal":
		return Login{NoLogin, "", fix}
	default:
		return Login{Source: "it uses " + method}
	}
}
