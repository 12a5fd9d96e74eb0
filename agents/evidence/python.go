package evidence

import (
	"path/filepath"
	"slices"

	"ggboss/config"
)

// withPython makes Python test the tree in one folder, with the project's own packages.
// original is the same folder in the user's checkout, and may be that folder itself.
func withPython(env config.Environment, dir, original string) config.Environment {
	// Bytecode goes by a file's size and second, which two versions of it can share.
	env = env.With("PYTHONDONTWRITEBYTECODE", "1")
	if venv := findVenv(dir, original); venv != "" && env.Get("VIRTUAL_ENV") == "" {
		env = prepend(env.With("VIRTUAL_ENV", venv), "PATH", filepath.Join(venv, "bin"))
	}
	// A package that is installed as editable would be the checkout's code.
	if dir != original && slices.ContainsFunc([]string{"pyproject.toml", "setup.py"}, disk(dir).has) {
		env = prepend(prepend(env, "PYTHONPATH", dir), "PYTHONPATH", filepath.Join(dir, "src"))
	}
	return env
}

func findVenv(dirs ...string) string {
	for _, dir := range dirs {
		for _, name := range []string{".venv", "venv"} {
			if venv := filepath.Join(dir, name); disk(venv).has("pyvenv.cfg") {
				return venv
			}
		}
	}
	return ""
}

func prepend(env config.Environment, name, dir string) config.Environment {
	if rest := env.Get(name); rest != "" {
		dir += string(filepath.ListSeparator) + rest
	}
	return env.With(name, dir)
}
