// Package update replaces this binary with a newer release from a static folder on the web.
package update

import (
	"cmp"
	"runtime/debug"

	"golang.org/x/mod/semver"

	"ggboss/app/wire"
)

// A release sets this with the linker's -X. There is no default.
var source string

// Version is this binary's. Where no release has set it, Go has stamped one from the git checkout.
func Version() string {
	stamped := "unknown"
	if info, ok := debug.ReadBuildInfo(); ok {
		stamped = info.Main.Version
	}
	return cmp.Or(wire.Release, stamped)
}

// Numbered reports whether this build can tell an update from a downgrade. One that
// cannot ranks below every release, so it is replaced only when its user asks.
func Numbered() bool { return semver.IsValid(Version()) }

// BuiltInSource is the release source that this binary was built with, or "".
func BuiltInSource() string { return source }
