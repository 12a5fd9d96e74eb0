package team

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"ggboss/agents"
	"ggboss/config"
)

// A CLI that is typed in a shell goes through "ggboss typed", which asks the team how to run it. Start-up
// files often put other folders ahead on the PATH, so bash, zsh and fish get functions. Any other shell gets scripts.

const (
	bashFunction = "BASH_FUNC_%s%%%%"
	ownZDOTDIR   = "GGBOSS_ZDOTDIR"
)

// zshenv hands over to the user's own files at once.
const zshenv = `if [ -n "$GGBOSS_ZDOTDIR" ]; then ZDOTDIR=$GGBOSS_ZDOTDIR; else unset ZDOTDIR; fi
unset GGBOSS_ZDOTDIR
[ -f "${ZDOTDIR:-$HOME}/.zshenv" ] && . "${ZDOTDIR:-$HOME}/.zshenv"
`

func (t *Team) shimCall(program string) string {
	return shellquote.Join(t.Place.Path("bin", "ggboss"), config.TypedCommand, program)
}

// writeShims runs once for each server, and returns the programs that have one.
func (t *Team) writeShims(env config.Environment) []string {
	programs, dir := t.Collars.Typed(), t.Place.Path(config.ShimsFolder)
	files := map[string]string{".zshenv": zshenv}
	for _, program := range programs {
		files[".zshenv"] += fmt.Sprintf("function %s { %s \"$@\" }\n", program, t.shimCall(program))
		files["fish/vendor_conf.d/ggboss.fish"] += fmt.Sprintf("functions -q %s; or function %[1]s; %s $argv; end\n", program, t.shimCall(program))
		if _, err := env.LookPath(program, "/"); err == nil {
			files[program] = fmt.Sprintf("#!/bin/sh\nexec %s \"$@\"\n", t.shimCall(program))
		}
	}
	errs := []error{os.MkdirAll(filepath.Join(dir, "fish/vendor_conf.d"), 0o700)}
	for name, text := range files {
		errs = append(errs, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700))
	}
	t.logged("write the shims", errors.Join(errs...))
	return programs
}

func (t *Team) withShims(env config.Environment, spec agents.Spec) config.Environment {
	t.shimming.Do(func() { t.shimmed = t.writeShims(env) })
	dir := t.Place.Path(config.ShimsFolder)
	env = env.With("PATH", dir+":"+env.Get("PATH"))
	switch filepath.Base(spec.Args[0]) {
	case "bash":
		for _, program := range t.shimmed {
			env = env.With(fmt.Sprintf(bashFunction, program), fmt.Sprintf(`() { %s "$@"; }`, t.shimCall(program)))
		}
	case "zsh":
		env = env.With(ownZDOTDIR, env.Get("ZDOTDIR")).With("ZDOTDIR", dir)
	case "fish":
		env = env.With("XDG_DATA_DIRS", dir+":"+cmp.Or(env.Get("XDG_DATA_DIRS"), "/usr/local/share:/usr/share"))
	}
	return env
}

// withoutShims is for what is started from such a shell.
func withoutShims(env config.Environment) config.Environment {
	isShim := func(variable string) bool {
		return strings.HasPrefix(variable, "BASH_FUNC_") && strings.Contains(variable, "/bin/ggboss") && strings.Contains(variable, " "+config.TypedCommand+" ")
	}
	return slices.DeleteFunc(slices.Clone(env.WithoutShims()), isShim)
}
