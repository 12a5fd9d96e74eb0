package away

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
	"github.com/tidwall/gjson"

	"ggboss/config"
)

const (
	pollTime = 30 * time.Second
	// maxText is in UTF-16 units, as the Bot API counts them, and leaves room under its 4,096.
	maxText = 4000
)

func newBot(account config.TelegramAccount, env config.Environment, options ...bot.Option) (*bot.Bot, error) {
	if api := env.Get(config.TelegramAPIVar); api != "" {
		options = append(options, bot.WithServerURL(strings.TrimSuffix(api, "/")))
	}
	return bot.New(account.BotToken, append(options, bot.WithSkipGetMe())...)
}

// SendTest writes to the user in the bot's name.
func SendTest(ctx context.Context, account config.TelegramAccount, env config.Environment, text string) error {
	api, err := newBot(account, env)
	if err == nil {
		_, err = send(ctx, api, account.UserID, text, nil)
	}
	return err
}

// send names no parse mode, so a text is never markup. With no preview, Telegram fetches no link that an agent wrote.
func send(ctx context.Context, api *bot.Bot, to int64, text string, buttons models.ReplyMarkup) (*models.Message, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	message, err := api.SendMessage(ctx, &bot.SendMessageParams{
		ChatID: to, Text: text, ReplyMarkup: buttons, LinkPreviewOptions: &models.LinkPreviewOptions{IsDisabled: bot.True()},
	})
	return message, explained(err)
}

func isRefusedToken(err error) bool {
	return errors.Is(err, bot.ErrorUnauthorized) || errors.Is(err, bot.ErrorNotFound)
}

func explained(err error) error {
	limit, isLimit := errors.AsType[*bot.TooManyRequestsError](err)
	switch {
	case isLimit:
		return slowDown{err, time.Duration(limit.RetryAfter) * time.Second}
	case isRefusedToken(err):
		return fmt.Errorf("the bot's token is refused (%w); run ggboss telegram with the one from @BotFather", err)
	case errors.Is(err, bot.ErrorConflict):
		return fmt.Errorf("another program reads this bot's messages (%w); stop it, or give each team a bot of its own", err)
	case errors.Is(err, bot.ErrorForbidden), errors.Is(err, bot.ErrorBadRequest):
		return fmt.Errorf("the bot may not write to you (%w); open its chat and press Start, and check your user id", err)
	}
	return err
}

// split cuts a text into messages, and drops none of it but blank ones, which the API refuses.
func split(text string) (parts []string) {
	start, units := 0, 0
	keep := func(part string) {
		if strings.TrimSpace(part) != "" {
			parts = append(parts, part)
		}
	}
	for at, r := range text {
		if units += utf16.RuneLen(r); units > maxText {
			keep(text[start:at])
			start, units = at, utf16.RuneLen(r)
		}
	}
	keep(text[start:])
	return parts
}

// patientClient holds each poll until the updates of the last have been acted on. A poll makes Telegram
// forget those, and the library would send it while the last is still being handled, where a crash would lose it.
type patientClient struct {
	awaitHandled func(ctx context.Context, update int64)
	last         int64
}

func (c *patientClient) Do(request *http.Request) (*http.Response, error) {
	client := http.Client{Timeout: pollTime + requestTime}
	if path.Base(request.URL.Path) != "getUpdates" {
		return client.Do(request) //nolint:gosec // the user has named the address
	}
	c.awaitHandled(request.Context(), c.last)
	response, err := client.Do(request) //nolint:gosec // as above
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(response.Body)
	_ = response.Body.Close()
	c.last = gjson.GetBytes(body, "result|@reverse|0.update_id").Int()
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, err
}
