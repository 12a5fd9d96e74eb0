// Package update replaces this binary with a newer release from a static folder on the web.
package update

import (
	"cmp"
	"runtime/debug"

	"golang.org/x/mod/semver"

	"ggboss/agents"
)

// A release sets these with the linker's -X. There is no default source.
var version, source string

// Version is this binary's. Where no release has set it, Go has stamped one from the git checkout.
func Version() string {
	stamped := "unknown"
	if info, ok := debug.ReadBuildInfo(); ok {
		stamped = info.Main.Version
	}
	return cmp.Or(version, stamped)
}

// CheckVersion refuses a build that cannot tell an update from a downgrade.
func CheckVersion() error {
	if !semver.IsValid(Version()) {
		return agents.Refuse("this build's version is %s, so no release is known to be newer; install a release, or build in a git clone", Version())
	}
	return nil
}

// BuiltInSource is the release source that this binary was built with, or "".
func BuiltInSource() string { return source }
