package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

const (
	// FileName is the settings file's name in the home.
	FileName = "config.toml"

	defaultHistory = 10_000
	maxHistory     = 1_000_000
)

// Config is config.toml.
type Config struct {
	// History is the number of rows that a new pane keeps above its screen.
	History int `toml:"history"`
	// WedgedAfter is how long a working agent's screen may stand still.
	WedgedAfter Duration `toml:"wedged_after"`
	// MaxHops is how many messages agents may send in a chain, with no person's between.
	MaxHops int `toml:"max_hops"`

	// Fallback lists the models that take over, in turn, from an agent at its usage limit.
	Fallback []string `toml:"fallback"`

	// MaxFollowUps is how often a worker may be sent back to one task, by ggboss or the boss.
	MaxFollowUps int `toml:"max_follow_ups"`
	// Verify has, by project, a command that is run when its worker says that it is done.
	Verify        map[string]string `toml:"verify"`
	VerifyTimeout Duration          `toml:"verify_timeout"`
	// Lanes is how many task lanes a project runs at once, and Land what becomes of their checked work.
	Lanes int     `toml:"lanes"`
	Land  Landing `toml:"land"`
	// Setup has, by project, a command that is run in each new lane.
	Setup map[string]string `toml:"setup"`
	// Stations has the user's own radio streams, by name.
	Stations map[string]string `toml:"stations"`

	Alerts Alerts            `toml:"alerts"`
	Update Update            `toml:"update"`
	Keys   Keys              `toml:"keys"`
	Theme  map[string]string `toml:"theme"`

	// File lets the packages that check a value name its line.
	File File `toml:"-"`
}

// Landing is what becomes of a lane's checked work.
type Landing string

// The ways.
const (
	LandAsk  Landing = "ask"
	LandAuto Landing = "auto"
	LandPR   Landing = "pr"
)

// MostLanes is the most that Lanes may be.
const MostLanes = 64

// Alerts is how the user is called.
type Alerts struct {
	Desktop       AlertMethod `toml:"desktop"`
	DoneChime     bool        `toml:"done_chime"`
	AllClearChime bool        `toml:"all_clear_chime"`
	// Push is a URL that each inbox item is posted to, once nobody has typed for AwayAfter.
	Push      string   `toml:"push"`
	AwayAfter Duration `toml:"away_after"`
}

// AlertMethod is how a desktop alert is raised.
type AlertMethod string

// The methods.
const (
	AlertAuto     AlertMethod = "auto"     // the desktop's own notifier if there is one, else the terminal
	AlertTerminal AlertMethod = "terminal" // OSC 9 and the bell
	AlertOff      AlertMethod = "off"
)

// Update is where new releases come from.
type Update struct {
	// Source is a folder's URL. It overrides the one that the binary was built with.
	Source string `toml:"source"`
	// Key is the minisign public key that releases are signed for. It overrides the binary's own too.
	Key string `toml:"key"`
	// Auto has a launch look for a release in the background.
	Auto bool `toml:"auto"`
}

// Keys maps key names to command lines, by where they hold.
type Keys struct {
	Prefix      string            `toml:"prefix"`
	AfterPrefix map[string]string `toml:"after_prefix"`
	Anywhere    map[string]string `toml:"anywhere"`
	Boss        map[string]string `toml:"boss"`
	Scroll      map[string]string `toml:"scroll"`
	Inbox       map[string]string `toml:"inbox"`
	Tasks       map[string]string `toml:"tasks"`
	Diff        map[string]string `toml:"diff"`
}

// Default is the configuration with no file.
func Default() Config {
	return Config{
		History: defaultHistory, WedgedAfter: Duration{5 * time.Minute}, MaxHops: 20, MaxFollowUps: 2, VerifyTimeout: Duration{10 * time.Minute},
		Lanes: 3, Land: LandAsk,
		Alerts: Alerts{Desktop: AlertAuto, DoneChime: true, AllClearChime: true, AwayAfter: Duration{2 * time.Minute}}, Update: Update{Auto: true},
	}
}

// Load reads config.toml over the defaults.
func (h Home) Load() (Config, error) {
	c := Default()
	var err error
	if c.File, err = ReadOptional(h.Path(FileName)); err != nil {
		return c, err
	}
	if err := c.File.DecodeTOML(&c); err != nil {
		return c, err
	}
	if c.History < 0 || c.History > maxHistory {
		return c, c.File.Blame(fmt.Errorf("history must be from 0 to %d rows", maxHistory), "history")
	}
	if c.MaxHops < 1 {
		return c, c.File.Blame(errors.New("max_hops must be at least 1"), "max_hops")
	}
	if c.Lanes < 1 || c.Lanes > MostLanes {
		return c, c.File.Blame(fmt.Errorf("lanes must be from 1 to %d", MostLanes), "lanes")
	}
	c.Land = Word(c.Land)
	if !slices.Contains([]Landing{LandAsk, LandAuto, LandPR}, c.Land) {
		return c, c.File.Blame(errors.New(`land must be "ask", "auto" or "pr"`), "land")
	}
	c.Alerts.Desktop = Word(c.Alerts.Desktop)
	if !slices.Contains([]AlertMethod{AlertAuto, AlertTerminal, AlertOff}, c.Alerts.Desktop) {
		return c, c.File.Blame(errors.New(`desktop must be "auto", "terminal" or "off"`), "alerts", "desktop")
	}
	c.Alerts.Push = strings.TrimSpace(c.Alerts.Push)
	if scheme, rest, _ := strings.Cut(c.Alerts.Push, "://"); c.Alerts.Push != "" && (rest == "" || Word(scheme) != "https" && Word(scheme) != "http") {
		return c, c.File.Blame(errors.New("push must be a whole address, which begins with https:// or http://"), "alerts", "push")
	}
	return c, nil
}

// Value is one setting, as text.
type Value struct {
	Key  []string
	Text string
}

// Values lists every setting that has a value.
func (c Config) Values() []Value { return values(nil, reflect.ValueOf(c)) }

func values(key []string, v reflect.Value) (all []Value) {
	under := func(name string, part reflect.Value) {
		all = append(all, values(append(slices.Clone(key), name), part)...)
	}
	switch _, prints := v.Interface().(fmt.Stringer); {
	case v.Kind() == reflect.Struct && !prints:
		for field, part := range v.Fields() {
			if name := field.Tag.Get("toml"); name != "-" {
				under(name, part)
			}
		}
	case v.Kind() == reflect.Map:
		for _, name := range slices.SortedFunc(slices.Values(v.MapKeys()), func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) }) {
			under(name.String(), v.MapIndex(name))
		}
	default:
		all = []Value{{key, fmt.Sprint(v.Interface())}}
	}
	return all
}

// In returns the bindings of one table.
func (k Keys) In(place string) map[string]string {
	return map[string]map[string]string{
		"after_prefix": k.AfterPrefix, "anywhere": k.Anywhere, "boss": k.Boss, "scroll": k.Scroll, "inbox": k.Inbox, "tasks": k.Tasks, "diff": k.Diff,
	}[place]
}
