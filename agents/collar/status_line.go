package collar

import (
	"cmp"
	"encoding/json"
	"path/filepath"

	"github.com/tidwall/gjson"

	"ggboss/agents"
	"ggboss/config"
)

// StatusLine is for a CLI that tells its usage only to the command that draws its status line.
type StatusLine struct {
	// Key is the setting that holds the command. Files are where the user may have set their own, the one that wins first.
	Key   string   `toml:"key"`
	Files []string `toml:"files"`
	// These are paths into what the command is given. Window must be in every such report.
	Window string   `toml:"window"`
	Cost   string   `toml:"cost"`
	Plans  []string `toml:"plans"`
}

func (s StatusLine) read(report gjson.Result) agents.Usage {
	if !pathOf(report, s.Window).Exists() {
		return agents.Usage{}
	}
	return agents.Usage{Window: int(report.Get(s.Window).Int()), CostUSD: pathOf(report, s.Cost).Float(), Plan: fullest(report, s.Plans)}
}

// fullest is the highest of some percentages.
func fullest(fields gjson.Result, paths []string) (percent int) {
	for _, path := range paths {
		percent = max(percent, int(fields.Get(path).Int()))
	}
	return percent
}

// statusLine is a setting whose command tells the hook, and then prints what the user's own would.
func (c *Collar) statusLine(l Launch, hook string) string {
	own := json.RawMessage("{}")
	places := variables{"dir": l.Dir, "account": l.Env.Folder("/", cmp.Or(l.Env.Get(c.Account), c.Skipping.Folder))}
	for _, name := range c.StatusLine.Files {
		var settings map[string]json.RawMessage
		file, err := config.ReadFile(filepath.Clean(places.expand(name, l.Env)))
		if err == nil && file.DecodeJSON(&settings) == nil && gjson.ParseBytes(settings[c.StatusLine.Key]).IsObject() {
			own = settings[c.StatusLine.Key]
			break
		}
	}
	command := hook
	if theirs := gjson.GetBytes(own, "command").Str; theirs != "" {
		command = `report=$(cat); printf '%s\n' "$report" | ` + hook + `; printf '%s\n' "$report" | (` + "\n" + theirs + "\n)"
	}
	return string(mergeJSON(own, []byte(jsonText(map[string]string{"type": "command", "command": command}))))
}
