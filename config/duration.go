package config

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Duration is a time.Duration that may also be written in days, as 30d or 1d12h.
type Duration struct{ time.Duration }

// tidyUnits reads 1H 30m as 1h30m. M stays as it is, and is refused, since it may mean months.
func tidyUnits(text string) string {
	text = strings.NewReplacer("D", "d", "H", "h", "S", "s").Replace(strings.TrimSpace(text))
	return strings.NewReplacer(" d", "d", " h", "h", " m", "m", " s", "s", "d ", "d", "h ", "h", "m ", "m").Replace(text)
}

// UnmarshalText reads a duration in a flag or a file.
func (d *Duration) UnmarshalText(text []byte) error {
	tidy := tidyUnits(string(text))
	days, rest, hasDays := strings.Cut(tidy, "d")
	if !hasDays {
		days, rest = "0", tidy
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
