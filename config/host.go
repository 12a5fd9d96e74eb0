package config

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"unicode"
)

// CheckHost refuses a host that ssh could take for an option, or pass to a shell as more than a name.
func CheckHost(host string) error {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-@", r)
	}
	if host == "" || strings.HasPrefix(host, "-") || strings.Contains(host, "@-") || strings.ContainsFunc(host, odd) {
		return fmt.Errorf("%q cannot name a host: write [USER@]NAME, and put a port or an IPv6 address under a Host in ~/.ssh/config", host)
	}
	return nil
}

// SplitHost reads a place that Locate has returned. The host is "" for this machine.
func SplitHost(place string) (host, dir string) {
	if host, dir, found := strings.Cut(place, ":"); found && host != "" && !strings.Contains(host, "/") {
		return host, cmp.Or(dir, "~")
	}
	return "", place
}

// Locate is Folder for a path that may be HOST:DIR. As for scp, that is a colon ahead of
// any slash, unless a folder here has that name. Such a place is the host's to resolve.
func (e Environment) Locate(base, path string) string {
	here := e.Folder(base, path)
	if host, dir := SplitHost(path); host != "" {
		if _, err := os.Stat(here); err != nil {
			return host + ":" + dir
		}
	}
	return here
}

// ShellOn is the command line of the user's shell on a host, which "" is this one.
func (e Environment) ShellOn(host string) []string {
	if host == "" {
		return []string{e.Shell()}
	}
	return []string{"sh", "-c", `exec "${SHELL:-sh}" "$@"`, "sh"}
}
