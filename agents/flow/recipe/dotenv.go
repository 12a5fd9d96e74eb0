package recipe

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	"ggboss/config"
)

// EnvTemplate is the .env for a repository that has no .env.example.
const EnvTemplate = `# ggboss run reads this file. A variable that the shell has already set wins.

# For openrouter: lanes.
OPENROUTER_API_KEY=

# For gemini: lanes on a Google Cloud account.
# GOOGLE_CLOUD_PROJECT=

# These two win over pangloss.config.json.
# PANGLOSS_TIMEOUT_MINUTES=30
# PANGLOSS_MAX_PARALLEL_AGENTS=3
`

// A cloned repository may ship its .env, which must therefore not choose the code
// that programs load, where their settings are, or where a key is sent.
const (
	barredNames = `*PATH HOME SHELL ENV BASH* ZDOTDIR IFS PS4 PROMPT_COMMAND SHELLOPTS TMPDIR XDG_* EDITOR VISUAL *PAGER BROWSER LESS*
		LD_* DYLD_* GLIBC_* OPENSSL_* GIT_* SSH_* *ASKPASS GH_* GGBOSS_* GANG_* DOCKER_* COMPOSE_*
		NODE_* NPM_CONFIG_* YARN_* PNPM_* COREPACK_* BUN_* PYTHON* PIP_* UV_* PERL* RUBY* *JAVA_* CARGO_* RUSTC* RUSTUP_* RUSTFLAGS
		GOFLAGS GOENV GOROOT GOTOOLCHAIN GOPROXY GOSUMDB GOINSECURE GONOSUMDB GOCACHEPROG CGO_* CC CXX MAKEFLAGS MAKEFILES
		HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_* *_CA_BUNDLE SSLKEYLOGFILE
		ANTHROPIC_* CLAUDE_* OPENAI_* CODEX_* GEMINI_* GOOGLE_*_BASE_URL CODE_ASSIST_* CURSOR_* QWEN_* OPENROUTER_* OLLAMA_* SANDBOX*`
	excusedNames = `*_API_KEY NODE_ENV PANGLOSS_CONFIG_PATH PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE`
)

func barred(name string) bool {
	matches := func(pattern string) bool {
		found, _ := path.Match(pattern, strings.ToUpper(name))
		return found
	}
	return slices.ContainsFunc(strings.Fields(barredNames), matches) && !slices.ContainsFunc(strings.Fields(excusedNames), matches)
}

// DotEnv adds dir/.env to env. A variable that env has, even an empty one, stays.
func DotEnv(dir string, env config.Environment) (config.Environment, error) {
	values, err := readDotEnv(dir)
	if err != nil {
		return env, err
	}
	for _, entry := range env {
		name, _, _ := strings.Cut(entry, "=")
		delete(values, name)
	}
	env = slices.Clone(env)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !barred(name) {
			env = append(env, name+"="+values[name])
		}
	}
	return env, nil
}

// DotEnvNotes tells the user what DotEnv leaves out.
func DotEnvNotes(dir string) (notes []string) {
	values, _ := readDotEnv(dir) // DotEnv reports the error
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if barred(name) {
			notes = append(notes, fmt.Sprintf("%s may not set %s; export it in the shell if you need it", filepath.Join(dir, ".env"), name))
		}
	}
	return notes
}

func readDotEnv(dir string) (map[string]string, error) {
	name := filepath.Join(dir, ".env")
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return nil, nil // a Python virtual environment
	}
	file, err := config.ReadOptional(name)
	if err = cmp.Or(err, file.CheckSettingsSize()); err != nil {
		return nil, err
	}
	if values, ok := parseDotEnv(file.Text); ok {
		return values, nil
	}
	// The library's error quotes the file, secrets included, and gives no line.
	lines := bytes.SplitAfter(file.Text, []byte("\n"))
	start := 0
	const longestValue = 200 // in lines; past it, the quote is surely left open
	for end := 0; end < len(lines) && end-start < longestValue; end++ {
		if _, ok := parseDotEnv(bytes.Join(lines[start:end+1], nil)); ok {
			start = end + 1
		}
	}
	return nil, fmt.Errorf("%s line %d: write NAME=VALUE, and close any quote", name, start+1)
}

func parseDotEnv(text []byte) (map[string]string, bool) {
	values, err := godotenv.UnmarshalBytes(slices.Concat(text, []byte("\n")))
	for name := range values {
		if name == "" || strings.ContainsAny(name, " \t") {
			return nil, false
		}
	}
	return values, err == nil && !bytes.Contains(text, []byte{0})
}
