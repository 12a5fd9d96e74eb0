// Package config owns where a user's files are, and reads the ones they edit.
package config

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"unicode"
)

// The variables that ggboss reads, and sets for its agents.
const (
	HomeVar   = "GGBOSS_HOME"
	TeamVar   = "GGBOSS_TEAM"
	AgentVar  = "GGBOSS_AGENT"
	LaunchVar = "GGBOSS_LAUNCH"
	// RootVar and PortVar are set in a lane: the user's checkout, and the first of the lane's own ports.
	RootVar = "GGBOSS_ROOT"
	PortVar = "GGBOSS_PORT"
	// YoloVar stands for --yolo in the user's own environment.
	YoloVar = "GGBOSS_YOLO"
	// CollarVar is set for an agent CLI and what it starts, and not for a plain program of the user's.
	CollarVar = "GGBOSS_COLLAR"
	// OwnerVar is set to a team's folder for its server, its keeper and its agents, so that they can be found once the server is gone.
	OwnerVar = "GGBOSS_OWNER"
	// CheckOwnerVar is the same for its checks.
	CheckOwnerVar = "GGBOSS_CHECK_OWNER"
	// ChecksForVar carries the value of CheckOwnerVar to where a check is started. It marks no process.
	ChecksForVar = "GGBOSS_CHECKS_FOR"
	// AliasVar tells a server which other name its client was run under.
	AliasVar = "GGBOSS_ALIAS"
)

// The names under which ggboss has another tool's defaults.
const (
	GangAlias     = "gang"
	GGAlias       = "gg"
	PanglossAlias = "pangloss"
	// GitGangAlias is the same as GGAlias.
	GitGangAlias = "gitgang"
)

// CalledAs returns the name that a program's path stands for.
func CalledAs(path string) string {
	if name := filepath.Base(path); name != GitGangAlias {
		return name
	}
	return GGAlias
}

// GangTeam is the default team as gang.
const GangTeam = "gangline"

// LockFile is in a team's folder. Its server locks it, and writes its pid there.
const LockFile = "server.lock"

// DefaultTeam is the team when nothing names one.
const DefaultTeam = "main"

const (
	maxName = 64
	// maxSocketPath leaves room under macOS's limit of 104 bytes.
	maxSocketPath = 100
)

// Home is the folder that holds all of a user's state.
type Home string

// FindHome returns the home that the environment names.
func FindHome(env Environment) (Home, error) {
	dir := env.Get(HomeVar)
	if dir == "" {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("%w; set HOME or %s", err, HomeVar)
		}
		dir = filepath.Join(user, ".gg", "boss")
	}
	dir, err := filepath.Abs(dir)
	return Home(dir), err
}

// Path joins names onto the home.
func (h Home) Path(names ...string) string {
	return filepath.Join(string(h), filepath.Join(names...))
}

// CheckName refuses a name that could not be a file, an argument and a tag as it is.
func CheckName(kind, name string) error {
	odd := func(r rune) bool { return !NameRune(r) }
	if name == "" || len(name) > maxName || strings.ContainsFunc(name, odd) || strings.ContainsAny(name[:1], ".-") {
		return fmt.Errorf("%q cannot name %s: use up to %d letters, digits, '.', '_' and '-', and start with no '.' or '-'", name, kind, maxName)
	}
	return nil
}

// NameRune reports whether a name may hold r.
func NameRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || r == '.' || r == '_' || r == '-'
}

// Team is one team's place in a home.
type Team struct {
	Home Home
	Name string
}

// Path joins names onto the team's folder.
func (t Team) Path(names ...string) string {
	return t.Home.Path("teams", t.Name, filepath.Join(names...))
}

// Log is the team's event log.
func (t Team) Log() string { return t.Path("events.jsonl") }

// Teams lists the teams that have a folder.
func (h Home) Teams() ([]Team, error) {
	entries, err := os.ReadDir(h.Path("teams"))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	var teams []Team
	for _, entry := range entries {
		if entry.IsDir() {
			teams = append(teams, Team{h, entry.Name()})
		}
	}
	return teams, err
}

// Socket returns where the team's server listens, inside a folder that only this
// user can enter. The team's folder must exist.
func (t Team) Socket() (string, error) {
	dir, err := filepath.EvalSymlinks(t.Path())
	if err != nil {
		return "", err
	}
	if path := filepath.Join(dir, "socket"); len(path) <= maxSocketPath {
		return path, private(dir)
	}
	// Not TMPDIR: every shell of this user must arrive at the same path.
	short := "/tmp/ggboss-" + strconv.Itoa(os.Getuid())
	if err := os.Mkdir(short, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return "", err
	}
	sum := sha256.Sum256([]byte(dir))
	return filepath.Join(short, hex.EncodeToString(sum[:16])), private(short)
}

func private(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if owner, _ := info.Sys().(*syscall.Stat_t); !info.IsDir() || int(owner.Uid) != os.Getuid() {
		return fmt.Errorf("%s is not a folder of yours, so no socket goes there; remove it or set %s", dir, HomeVar)
	}
	if info.Mode().Perm()&0o077 != 0 {
		return os.Chmod(dir, 0o700)
	}
	return nil
}

// SSHAgent is where the link to the user's ssh agent goes. Its path is short enough for a socket, too.
func (t Team) SSHAgent() (string, error) {
	socket, err := t.Socket()
	return strings.TrimSuffix(socket, "socket") + "ssh", err
}
