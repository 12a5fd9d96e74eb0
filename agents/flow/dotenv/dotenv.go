// Package dotenv reads a project's .env, and hands out only the parts of it that are asked for by name.
// The file is the app's own: its database and its keys are not the agents'.
package dotenv

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	"ggboss/agents/collar"
	"ggboss/config"
)

// FileName is the file's name in a repository.
const FileName = ".env"

// Template is the file for a repository that has no .env.example.
const Template = `# ggboss run reads this file. A variable that the shell has already set wins.
# An agent gets only the key that its CLI has no login for, and what manifest.env names.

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

// Barred reports whether a variable is never taken from the file.
func Barred(name string) bool {
	matches := func(pattern string) bool {
		found, _ := path.Match(pattern, strings.ToUpper(name))
		return found
	}
	return slices.ContainsFunc(strings.Fields(barredNames), matches) && !slices.ContainsFunc(strings.Fields(excusedNames), matches)
}

// File is what a .env could add to an environment. The zero File adds nothing.
type File struct {
	Path   string
	values map[string]string
}

// Read reads dir/.env, if there is one. A variable that the shell has, even an empty one, is left out.
func Read(dir string, shell config.Environment) (File, error) {
	f := File{Path: filepath.Join(dir, FileName)}
	if info, err := os.Stat(f.Path); err == nil && info.IsDir() {
		return f, nil // a Python virtual environment
	}
	source, err := config.ReadOptional(f.Path)
	if err = cmp.Or(err, source.CheckSettingsSize()); err != nil {
		return f, err
	}
	if err := CheckGrowth(source, shell); err != nil {
		return f, err
	}
	values, parsed := parse(source.Text)
	if !parsed {
		return f, fmt.Errorf("%s line %d: write NAME=VALUE, and close any quote", f.Path, badLine(source.Text))
	}
	for _, name := range shell.Names() {
		delete(values, name)
	}
	f.values = values
	return f, nil
}

func parse(text []byte) (map[string]string, bool) {
	values, err := godotenv.UnmarshalBytes(slices.Concat(text, []byte("\n")))
	for name := range values {
		if name == "" || strings.ContainsAny(name, " \t") {
			return nil, false
		}
	}
	return values, err == nil && !bytes.Contains(text, []byte{0})
}

// badLine stands in for the library's error, which quotes the file, secrets included, and gives no line.
func badLine(text []byte) int {
	const longestValue = 200 // in lines; past it, the quote is surely left open
	lines := bytes.SplitAfter(text, []byte("\n"))
	start := 0
	for end := 0; end < len(lines) && end-start < longestValue; end++ {
		if _, parsed := parse(bytes.Join(lines[start:end+1], nil)); parsed {
			start = end + 1
		}
	}
	return start + 1
}

// Names lists the file's variables, in order.
func (f File) Names() []string { return slices.Sorted(maps.Keys(f.values)) }

// Secrets is the file's variables, for knowing their values in a text. It is no environment for a program.
func (f File) Secrets() (all config.Environment) {
	for name, value := range f.values {
		all = append(all, name+"="+value)
	}
	return all
}

// Only returns those of some variables that the file sets, and may set.
func (f File) Only(names ...string) (env config.Environment) {
	for _, name := range f.Names() {
		if slices.Contains(names, name) && !Barred(name) {
			env = append(env, name+"="+f.values[name])
		}
	}
	return env
}

// Keys returns what a CLI gets: the variables that its collar names, and the key that it has no login for.
// A login is never replaced, nor is one that cannot be told.
func (f File) Keys(ctx context.Context, cli *collar.Collar, env config.Environment) config.Environment {
	names := cli.Named()
	mayHelp := slices.ContainsFunc(f.Names(), config.SecretName) || len(f.Only(cli.Vendor.Settings...)) > 0
	if program, _ := cli.Find(env, ""); mayHelp && program != "" {
		login := cli.Login(ctx, env, program)
		names = append(names, login.Lacks...)
		if login.Kind != collar.APIKey {
			names = append(names, cli.Vendor.Settings...)
		}
	}
	return f.Only(slices.DeleteFunc(names, func(name string) bool { return f.values[name] == "" })...)
}
