package away

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"ggboss/agents/attention"
	"ggboss/agents/feed"
	"ggboss/vt"
	"ggboss/vt/keeper"
)

const (
	pushSlot keeper.Key = "pushed"
	// maxPush is under the 4,096 bytes at which ntfy makes a message an attachment.
	maxPush = 4000
)

// Notice is one push.
type Notice struct {
	// ID lets ntfy replace a notification, if it must be sent again.
	ID          attention.ID
	Title, Text string
	IsUrgent    bool
}

// Post sends a notice as ntfy takes it. Its errors leave out the address, which is the topic's only secret.
func (n Notice) Post(ctx context.Context, to string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	if len(n.Text) > maxPush {
		n.Text = strings.ToValidUTF8(n.Text[:maxPush], "") + "… (cut)"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to, strings.NewReader(cmp.Or(n.Text, n.Title)))
	if err != nil {
		return errors.New("[alerts] push is not an address")
	}
	request.Header.Set("Content-Type", "text/plain; charset=utf-8")
	request.Header.Set("Title", mime.BEncoding.Encode("utf-8", n.Title))
	if n.ID != "" {
		request.Header.Set("X-Sequence-Id", string(n.ID))
	}
	if n.IsUrgent {
		request.Header.Set("X-Priority", "high")
	}
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }} // one would drop the body
	response, err := client.Do(request)
	if failed, isOurs := errors.AsType[*url.Error](err); isOurs {
		return fmt.Errorf("%s cannot be reached: %w", request.URL.Host, failed.Err)
	} else if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode/100 == 2 {
		return nil
	}
	said, _ := io.ReadAll(io.LimitReader(response.Body, 200))
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	return slowDown{fmt.Errorf("%s has answered %s %s", request.URL.Host, response.Status, vt.Plain(string(said))), time.Duration(seconds) * time.Second}
}

// Push posts each item of the inbox once, while the settings name an address.
func (r *Reach) Push(ctx context.Context) {
	slot, sent := r.Team.Keeper.Slot(pushSlot), map[attention.ID]bool{}
	slot.Recall(&sent)
	r.follow(ctx, nil, r.complainOfPush, func() (time.Duration, error) {
		to := r.Team.Config().Alerts.Push
		if to == "" {
			return 0, nil
		}
		due, next := r.pending(sent)
		for _, item := range due {
			if err := (Notice{item.ID, r.title(item), r.body(item), item.IsUrgent()}).Post(ctx, to); err != nil {
				return 0, err
			}
			sent[item.ID] = true
			slot.Remember(sent)
		}
		return next, nil
	})
}

func (r *Reach) complainOfPush(err error) {
	r.Team.Log.Error("push an alert", "error", err)
	if b := r.Boss(); b != nil {
		b.Show(feed.Entry{Kind: feed.ProblemEntry, Text: fmt.Sprintf("An alert was not pushed, and will be tried again: %v", err)})
	}
}
