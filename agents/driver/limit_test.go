package driver

import (
	"testing"
	"time"
)

func TestResetTimesAreReadAndNeverGuessed(t *testing.T) {
	now := time.Date(2026, 3, 10, 13, 24, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"You've hit your limit · resets 2pm":         "Mar 10 14:00:00",
		"resets 12am":                                "Mar 11 00:00:00",
		"resets 9:30am (UTC)":                        "Mar 11 09:30:00",
		"Try again at 3:05 PM.":                      "Mar 10 15:05:00",
		"try again at Mar 14th, 2026 8:15 AM":        "Mar 14 08:15:00",
		"Please retry in 1m 30s":                     "Mar 10 13:25:30",
		"try again in 2 days 3 hours and 5 minutes.": "Mar 12 16:29:00",
		"resets 1:20pm":                              "Mar 10 13:20:00",
		"try again later":                            "",
		"resets 5":                                   "",
		"resets 2pm (Nowhere/Land)":                  "",
	} {
		got := ""
		if at, _ := resetTime(text, now); !at.IsZero() {
			got = at.UTC().Format("Jan 2 15:04:05")
		}
		if got != want {
			t.Errorf("%q resets at %q, want %q", text, got, want)
		}
	}
}

// FuzzResetTime holds that a limit resets neither long ago nor years ahead.
func FuzzResetTime(f *testing.F) {
	for _, seed := range []string{"retry in 99999999999 days", "retry in 1m 30s", "resets 2pm (UTC)", "try again at Feb 29th 8:15 AM", "retry in ..s"} {
		f.Add(seed)
	}
	now := time.Date(2026, 3, 10, 13, 24, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		if at, _ := resetTime(text, now); !at.IsZero() && (now.Sub(at) > time.Hour || at.After(now.AddDate(1, 1, 0))) {
			t.Fatalf("%q resets at %s", text, at)
		}
	})
}
