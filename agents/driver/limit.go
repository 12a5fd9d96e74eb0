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
	if reading.Until = resetTime(failure, now); !reading.Until.IsZero() {
		layout := "15:04"
		if reading.Until.Sub(now) > 20*time.Hour {
			layout = "Jan 2 15:04"
		}
		reading.Detail = "resumes " + reading.Until.Local().Format(layout)
	}
	return reading
}

// resetTime reads "resets 2pm (Europe/Oslo)", "try again at 14:00" or "retry in
// 1m 30s". It returns the zero time rather than guess.
func resetTime(text string, now time.Time) time.Time {
	if match := resetIn().FindStringSubmatch(text); match != nil {
		units := map[string]time.Duration{"d": 24 * time.Hour, "h": time.Hour, "m": time.Minute, "s": time.Second, "ms": time.Millisecond}
		wait := 0.0
		for _, part := range amount().FindAllStringSubmatch(strings.ToLower(match[1]), -1) {
			count, err := strconv.ParseFloat(part[1], 64)
			if wait += count * float64(units[part[2]]); err != nil || wait > float64(longestLimit) {
				return time.Time{}
			}
		}
		return now.Add(time.Duration(wait)).Round(0)
	}
	match := resetAt().FindStringSubmatch(text)
	if match == nil || match[4] == "" && match[5] == "" {
		return time.Time{}
	}
	if zone, err := time.LoadLocation(match[6]); err != nil {
		return time.Time{}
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
			return time.Time{}
		}
		years, days = 1, 0
	}
	at := time.Date(now.Year(), date.Month(), date.Day(), hour, minute, 0, 0, now.Location())
	if now.Sub(at) > time.Minute {
		at = at.AddDate(years, 0, days)
	}
	return at
}
