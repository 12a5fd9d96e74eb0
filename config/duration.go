package config

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Duration is a time.Duration that may also be written in days, as 30d or 1d12h.
type Duration struct{ time.Duration }

// UnmarshalText reads a duration in a flag or a file.
func (d *Duration) UnmarshalText(text []byte) error {
	days, rest, hasDays := strings.Cut(string(text), "d")
	if !hasDays {
		days, rest = "0", string(text)
	} else if rest == "" {
		rest = "0"
	}
	count, badDays := strconv.ParseUint(days, 10, 16)
	parsed, badRest := time.ParseDuration(rest)
	if d.Duration = time.Duration(count)*24*time.Hour + parsed; badDays != nil || badRest != nil || d.Duration < 0 {
		return fmt.Errorf("%q is not a duration; write one like 90s, 25m, 1h30m or 30d", text)
	}
	return nil
}
