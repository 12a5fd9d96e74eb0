// Package update replaces this binary with a newer release from a static folder on the web.
package update

import (
	"cmp"
	"runtime/debug"

	"golang.org/x/mod/semver"

	"ggboss/app/wire"
	"ggboss/config"
)

// A release sets these with the linker's -X. There is no default.
var source, key string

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

// Completed fills in what the settings leave out with what this binary was built with.
func Completed(settings config.Update) config.Update {
	settings.Source, settings.Key = cmp.Or(settings.Source, source), cmp.Or(settings.Key, key)
	return settings
}
