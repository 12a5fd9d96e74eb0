package collar

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"ggboss/config"
)

// serversOff is the template variable that codexServersOff fills.
const serversOff = "codex_servers_off"

func codexConfig(env config.Environment) string {
	return filepath.Join(cmp.Or(env.Get("CODEX_HOME"), filepath.Join(env.Get("HOME"), ".codex")), "config.toml")
}

// codexServersOff is a TOML table that turns off every MCP server that Codex would start in a folder.
// They run outside its sandbox, and 0.169 can only turn them off by name.
func codexServersOff(env config.Environment, dir string) string {
	paths := []string{codexConfig(env), "/etc/codex/config.toml", "/etc/codex/managed_config.toml"}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		paths = append(paths, filepath.Join(dir, ".codex", "config.toml"))
	}
	// Codex skips an untrusted project's file, and then refuses an entry that has no transport.
	transports := map[string]string{}
	for _, path := range paths {
		var settings struct {
			Servers map[string]struct{ URL string } `toml:"mcp_servers"`
		}
		if file, err := config.ReadFile(path); err == nil {
			_ = toml.Unmarshal(file.Text, &settings) // the CLI reports its own files' faults
		}
		for name, server := range settings.Servers {
			transport := `command="false"`
			if server.URL != "" {
				transport = `url="http://off.invalid"`
			}
			transports[name] = cmp.Or(transports[name], transport)
		}
	}
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(transports)) {
		entries = append(entries, jsonText(name)+"={enabled=false,"+transports[name]+"}")
	}
	return "{" + strings.Join(entries, ",") + "}"
}
