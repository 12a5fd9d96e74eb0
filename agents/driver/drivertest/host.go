// Package drivertest has what the drivers' tests share.
package drivertest

import (
	"encoding/json"
	"testing"

	"ggboss/agents"
	"ggboss/agents/driver"
)

// StrictHost fails a test for an event that could not be logged, or that lacks its part.
func StrictHost(t *testing.T, events *[]agents.Event) driver.Host {
	return driver.Host{Wake: func() {}, Report: func(e agents.Event) {
		_, err := json.Marshal(e)
		lacks := (e.Type == agents.ToolStarted || e.Type == agents.ToolEnded) && e.Tool == nil || e.Type == agents.TurnEnded && e.Ending == nil
		if err != nil || lacks || e.Usage != nil && min(float64(e.Usage.Tokens), float64(e.Usage.Window), e.Usage.CostUSD) < 0 {
			t.Fatalf("the event %+v, with the usage %+v: %v", e, e.Usage, err)
		}
		*events = append(*events, e)
	}}
}
