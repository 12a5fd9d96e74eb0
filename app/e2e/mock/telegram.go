package mock

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// Telegram serves the Bot API as far as ggboss needs it, and refuses what the real one is documented to refuse.
type Telegram struct {
	Token string

	mu       sync.Mutex
	sent     []BotMessage
	updates  []string
	forgot   int
	failures []int
	// notBefore is the end of a rate limit, and hasty counts the messages that did not wait for it.
	notBefore time.Time
	hasty     int
}

// BotMessage is one that the bot has sent.
type BotMessage struct {
	ID       int
	To, Text string
	// Buttons has each label's data.
	Buttons map[string]string
}

// Sent returns the bot's messages, and how many have come too early after a rate limit.
func (t *Telegram) Sent() (all []BotMessage, hasty int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.sent), t.hasty
}

// Fail answers the next messages with these statuses.
func (t *Telegram) Fail(statuses ...int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.failures = statuses
}

// Write is a message from a user in their own chat. fields are its own, as JSON.
func (t *Telegram) Write(user int, fields string) {
	t.add(fmt.Sprintf(`"message":{"message_id":1,"date":1,"from":{"id":%d},"chat":{"id":%[1]d,"type":"private"},%s}`, user, fields))
}

// Press is a press of the button with some data.
func (t *Telegram) Press(user int, data string) {
	t.add(fill(`"callback_query":{"id":"1","from":{"id":%s},"data":%s}`, user, data))
}

func (t *Telegram) add(update string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.updates = append(t.updates, fmt.Sprintf(`{"update_id":%d,%s}`, len(t.updates)+1, update))
}

func (t *Telegram) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status, result := http.StatusOK, "true"
	switch method := path.Base(r.URL.Path); {
	case !strings.HasPrefix(r.URL.Path, "/bot"+t.Token+"/"):
		status = http.StatusUnauthorized
	case method == "getUpdates":
		result = t.poll(r)
	case method == "sendMessage":
		status, result = t.take(r)
	case method != "answerCallbackQuery":
		status = http.StatusNotFound
	case units(r.FormValue("text")) > 200:
		status = http.StatusBadRequest
	}
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `{"ok":%t,"result":%s,"error_code":%d,"description":%q,"parameters":{"retry_after":1}}`,
		status == http.StatusOK, result, status, http.StatusText(status)) // the bot may have been killed
}

func units(text string) int { return len(utf16.Encode([]rune(text))) }

// poll forgets the updates before the offset, for good.
func (t *Telegram) poll(r *http.Request) string {
	offset, _ := strconv.Atoi(r.FormValue("offset"))
	for r.Context().Err() == nil {
		t.mu.Lock()
		t.forgot = min(max(t.forgot, offset-1), len(t.updates))
		waiting := t.updates[t.forgot:]
		t.mu.Unlock()
		if len(waiting) > 0 {
			return "[" + strings.Join(waiting, ",") + "]"
		}
		time.Sleep(10 * time.Millisecond)
	}
	return "[]"
}

func (t *Telegram) take(r *http.Request) (status int, result string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	message := BotMessage{ID: len(t.sent) + 1000, To: r.FormValue("chat_id"), Text: r.FormValue("text"), Buttons: map[string]string{}}
	isBad := strings.TrimSpace(message.Text) == "" || units(message.Text) > 4096 || !utf8.ValidString(message.Text) || r.FormValue("parse_mode") != ""
	for _, button := range gjson.Get(r.FormValue("reply_markup"), "inline_keyboard|@flatten").Array() {
		message.Buttons[button.Get("text").Str] = button.Get("callback_data").Str
		isBad = isBad || len(button.Get("callback_data").Str) > 64
	}
	switch {
	case time.Now().Before(t.notBefore):
		t.hasty++
		return http.StatusTooManyRequests, "null"
	case len(t.failures) > 0:
		if status, t.failures = t.failures[0], t.failures[1:]; status == http.StatusTooManyRequests {
			t.notBefore = time.Now().Add(time.Second)
		}
		return status, "null"
	case isBad:
		return http.StatusBadRequest, "null"
	}
	t.sent = append(t.sent, message)
	encoded, _ := json.Marshal(message.Text)
	return http.StatusOK, fmt.Sprintf(`{"message_id":%d,"date":1,"text":%s}`, message.ID, encoded)
}
