package mock

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

// meetsLimit answers as a subscription does: with its use, or with a refusal. Claude's limit is the weekly one if it is far off.
func (x *exchange) meetsLimit() bool {
	set := func(prefix string, fields map[string]string) {
		for name, value := range fields {
			x.w.Header().Set(prefix+name, value)
		}
	}
	if used := x.PlanUsed.Load(); used > 0 {
		set("x-codex-primary-", map[string]string{"used-percent": fmt.Sprint(used), "window-minutes": "300", "reset-at": fmt.Sprint(time.Now().Add(time.Hour).Unix())})
	}
	until := x.LimitUntil.Load()
	left := time.Until(time.Unix(until, 0))
	if left <= 0 || !strings.HasSuffix(x.r.URL.Path, "/messages") {
		return false
	}
	claim := "five_hour"
	if left > 8*time.Hour {
		claim = "seven_day"
	}
	set("anthropic-ratelimit-unified-", map[string]string{
		"status": "rejected", "reset": fmt.Sprint(until), "representative-claim": claim, "overage-status": "rejected", "overage-disabled-reason": "org_level_disabled",
	})
	x.respond(http.StatusTooManyRequests, `{"type":"error","error":{"type":"rate_limit_error","message":"mock limit"}}`)
	return true
}
