package config

import (
	"errors"
	"strconv"
	"strings"
)

// TelegramFile is in the home, and holds a TelegramAccount.
const TelegramFile = "telegram.json"

// The variables that stand for that file, and the one that replaces the Bot API's address.
const (
	TelegramTokenVar = "GG_BOSS_TELEGRAM_BOT_TOKEN" //nolint:gosec // a name
	TelegramUserVar  = "GG_BOSS_TELEGRAM_USER_ID"
	TelegramAPIVar   = "GGBOSS_TELEGRAM_API"
)

// TelegramAccount is a bot, and the one person whom it serves.
type TelegramAccount struct {
	BotToken string `json:"botToken"`
	UserID   int64  `json:"userId"`
}

// Check refuses what cannot be an account. It never repeats the token.
func (a TelegramAccount) Check() error {
	bot, secret, _ := strings.Cut(a.BotToken, ":")
	if _, err := strconv.ParseUint(bot, 10, 63); err != nil || secret == "" || strings.ContainsFunc(secret, func(r rune) bool { return !NameRune(r) }) {
		return errors.New("that is not a bot token; @BotFather gives one that looks like 123456:ABC-def")
	}
	if a.UserID <= 0 {
		return errors.New("the user id must be your own number, and not a name or a group's")
	}
	return nil
}

// Telegram reads the saved account, which is empty if there is none.
func (h Home) Telegram() (account TelegramAccount, err error) {
	file, err := ReadOptional(h.Path(TelegramFile))
	if err == nil {
		err = file.DecodeJSON(&account)
	}
	return account, err
}
