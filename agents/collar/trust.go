package collar

import (
	"path/filepath"
	"strings"

	"ggboss/config"
)

// Trust lets a lane share the trust that the user has given its checkout, where the CLI does not see to that.
type Trust struct {
	// File has the user's trusted folders, in Gemini CLI's format.
	File string `toml:"file"`
	// Env trusts the folder for one launch. Nothing is saved.
	Env map[string]string `toml:"env"`
}

// covers reports whether the nearest rule above a checkout trusts it. A file that cannot be read trusts nothing.
func (Trust) covers(path, checkout string) bool {
	var rules map[string]string
	file, err := config.ReadFile(path)
	if err != nil || file.DecodeJSON(&rules) != nil {
		return false
	}
	nearest, isTrusted := "", false
	for folder, level := range rules {
		if level == "TRUST_PARENT" {
			folder = filepath.Dir(folder)
		}
		if resolved, err := filepath.EvalSymlinks(folder); err == nil {
			folder = resolved
		}
		grants := level == "TRUST_FOLDER" || level == "TRUST_PARENT"
		isAbove := strings.HasPrefix(checkout+"/", strings.TrimSuffix(folder, "/")+"/")
		if isAbove && (len(folder) > len(nearest) || folder == nearest && !grants) {
			nearest, isTrusted = folder, grants
		}
	}
	return isTrusted
}
