package driver

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/vt"
)

// longestLimit is far below where a Duration overflows into the past.
const longestLimit = 366 * 24 * time.Hour

var (
	resetAt = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:resets?|try again)(?: at| on)? (?:([a-z]{3})[a-z]* (\d{1,2})(?:st|nd|rd|th)?,?(?: \d{4},?)?(?: at)? )?(\d{1,2})(?::(\d\d))? ?([ap]m)?(?: \((\w+(?:/[\w+-]+)*)\))?`)
	})
	resetIn = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:resets?|try again|retry) (?:in|after) ((?:[\d.]+ ?[dhms][a-z]*,? ?(?:and )?)+)`)
	})
	amount = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([\d.]+) ?(ms|[dhms])`) })
)

// LimitIn returns the reading for a failure that is a usage limit, or nil.
func LimitIn(c *collar.Collar, failure string, witness agents.Witness, now time.Time) *agents.Reading {
	if !c.Limit.Matches(failure) {
		return nil
	}
	reading := &agents.Reading{State: agents.Limited, Witness: witness, Evidence: vt.Plain(failure), Detail: "reset unknown"}
	until, precision := resetTime(failure, now)
	if !until.IsZero() {
		reading.Until, reading.Detail = until.Add(precision), Resumes(until, now)
	}
	return reading
}

// Resumes is the detail of a limit that resets at a time.
func Resumes(at, now time.Time) string {
	if at.Sub(now) > 20*time.Hour {
		return "resumes " + at.Local().Format("Jan 2 15:04")
	}
	return "resumes " + at.Local().Format("15:04")
}

// resetTime reads "resets 2pm (Europe/Oslo)", "try again at 14:00" or "retry in
// 1m 30s". It returns the zero time rather than guess. A time of day leaves
// out its seconds, so the reset may be later by the precision.
func resetTime(text string, now time.Time) (_ time.Time, precision time.Duration) {
	if match := resetIn().FindStringSubmatch(text); match != nil {
		units := map[string]time.Duration{"d": 24 * time.Hour, "h": time.Hour, "m": time.Minute, "s": time.Second, "ms": time.Millisecond}
		wait := 0.0
		for _, part := range amount().FindAllStringSubmatch(strings.ToLower(match[1]), -1) {
			count, err := strconv.ParseFloat(part[1], 64)
			if wait += count * float64(units[part[2]]); err != nil || wait > float64(longestLimit) {
				return time.Time{}, 0
			}
		}
		return now.Add(time.Duration(wait)).Round(0), 0
	}
	match := resetAt().FindStringSubmatch(text)
	if match == nil || match[4] == "" && match[5] == "" {
		return time.Time{}, 0
	}
	if zone, err := time.LoadLocation(match[6]); err != nil {
		return time.Time{}, 0
	} else if match[6] != "" {
		now = now.In(zone)
	}
	hour, _ := strconv.Atoi(match[3])
	minute, _ := strconv.Atoi(match[4])
	if half := strings.ToLower(match[5]); half != "" {
		hour = hour%12 + 12*strings.Count(half, "p")
	}
	date, years, days := now, 0, 1
	if match[1] != "" {
		var err error
		if date, err = time.Parse("Jan 2", match[1]+" "+match[2]); err != nil {
			return time.Time{}, 0
		}
		years, days = 1, 0
	}
	at := time.Date(now.Year(), date.Month(), date.Day(), hour, minute, 0, 0, now.Location())
	if now.Sub(at) > time.Hour { // less than that is a limit that has outlasted its own word
		at = at.AddDate(years, 0, days)
	}
	return at, time.Minute
}

// LoggedOut is the reading after a failure for want of a login.
func LoggedOut(failure string, witness agents.Witness) agents.Reading {
	return agents.Reading{State: agents.Blocked, Witness: witness, Cause: agents.LoggedOut, Evidence: "its CLI has no valid login", Detail: "logged out: " + vt.Plain(failure)}
}

// RefusedByHook is the error of a turn that one of the user's own hooks has kept from the model.
func RefusedByHook(reason string) string {
	return strings.TrimSuffix("a hook of yours has refused the prompt: "+strings.TrimSpace(reason), ": ")
}
