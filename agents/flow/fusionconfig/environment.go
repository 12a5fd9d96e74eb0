package fusionconfig

import (
	"fmt"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/flow/dotenv"
	"ggboss/config"
)

// settings are the variables that ggboss itself takes from .env.
func settings() []string { return []string{pathVar, timeoutVar, parallelVar} }

// WithSettings adds to an environment what Load reads from .env.
func WithSettings(env config.Environment, file dotenv.File) config.Environment {
	return slices.Concat(env, file.Only(settings()...))
}

// Share is how a run divides a project's .env. Each CLI's own key is apart from it.
type Share struct {
	// Env is for the setup and the checks, and for the agents but for the variables in ChecksOnly.
	Env        config.Environment
	ChecksOnly []string
	// Notes tell the user what is left out.
	Notes []string
}

// ShareAt divides the .env of a repository.
func (m Manifest) ShareAt(root string, shell config.Environment, collars collar.Set) (Share, error) {
	file, err := dotenv.Read(root, shell)
	all, _ := collars.All() // a broken collar is reported when it is used
	return m.Share(file, shell, all), err
}

// Share gives the commands the variables that they refer to, and them and the agents those in manifest.env.
// A CLI's key is for the commands alone even then, so that it replaces no login.
func (m Manifest) Share(file dotenv.File, shell config.Environment, collars []*collar.Collar) Share {
	commands := []string{m.Setup, m.Build, m.Test, m.E2E, m.Acceptance}
	var provided, keys, forCLIs []string
	if m.Compose != nil {
		commands = append(commands, m.Compose.DBSetup)
		provided = append(provided, m.Compose.URLEnv) // the setup runs before the lane's own database is up
	}
	for _, cli := range collars {
		keys = append(keys, cli.Vendor.Keys...)
		forCLIs = slices.Concat(forCLIs, cli.Vendor.Keys, cli.Vendor.Settings, cli.Named())
	}
	given := file.Only(slices.Concat(m.Env, dotenv.References(strings.Join(commands, "\n")))...)
	share := Share{Env: slices.Concat(shell, given).Without(provided...)}
	for _, name := range given.Names() {
		if !slices.Contains(m.Env, name) || slices.Contains(keys, name) {
			share.ChecksOnly = append(share.ChecksOnly, name)
		}
	}
	used := slices.Concat(given.Names(), provided, forCLIs, settings())
	share.Notes = m.leftOut(file, shell, used)
	return share
}

func (m Manifest) leftOut(file dotenv.File, shell config.Environment, used []string) (notes []string) {
	var unused []string
	for _, name := range file.Names() {
		if dotenv.Barred(name) {
			notes = append(notes, fmt.Sprintf("%s may not set %s; export it in the shell if you need it", file.Path, name))
		} else if !slices.Contains(used, name) {
			unused = append(unused, name)
		}
	}
	if len(unused) > 0 {
		notes = append(notes, fmt.Sprintf("%s: no agent or check gets %s; list any that they need in manifest.env",
			file.Path, agents.Clip(strings.Join(unused, ", "), 200)))
	}
	for _, name := range m.Env {
		if !slices.Contains(file.Names(), name) && !slices.Contains(shell.Names(), name) {
			notes = append(notes, fmt.Sprintf("manifest.env names %s, which neither %s nor the shell sets", name, file.Path))
		}
	}
	return notes
}
