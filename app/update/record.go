package update

import (
	"os"
	"time"

	"ggboss/config"
)

// Not gg-boss's update-state.json, which is about another program's versions.
const recordName = "update.json"

// Record is the last attempt at an update. It is how one in the background is heard of.
type Record struct {
	At time.Time `json:"at"`
	// Result is what it did, or Error why it failed. Both are empty until it ends.
	Result string `json:"result,omitempty"`
	Error  string `json:"error,omitempty"`
}

// Last returns the zero Record if there is none to read. The next attempt writes a new one.
func Last(home config.Home) (last Record) {
	if file, err := config.ReadFile(home.Path(recordName)); err != nil || file.DecodeJSON(&last) != nil {
		return Record{}
	}
	return last
}

// Save stamps the record with the time, and makes it the last.
func (r Record) Save(home config.Home) error {
	// Under sudo, making the home would leave its user one that only root can enter.
	if _, err := os.Stat(home.Path()); err != nil {
		return err
	}
	r.At = time.Now().UTC()
	return config.WriteJSON(home.Path(recordName), r)
}
