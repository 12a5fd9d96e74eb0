package teamcmd

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/term"

	"ggboss/agents"
	"ggboss/app/away"
	"ggboss/app/command"
	"ggboss/app/command/taskcmd"
	"ggboss/config"
)

// BotFlags name a Telegram account.
type BotFlags struct {
	BotToken string `placeholder:"TOKEN" help:"The bot's token, from @BotFather. Other users of this machine can see a flag, so prefer the saved one."`
	UserID   string `name:"user-id" placeholder:"N" help:"Your numeric Telegram id. Nobody else is answered."`
}

// account takes each part from its flag, else its variable, else the saved file.
func (f BotFlags) account(c *command.Call) (config.TelegramAccount, error) {
	token := strings.TrimSpace(cmp.Or(f.BotToken, c.Env.Get(config.TelegramTokenVar)))
	user := strings.TrimSpace(cmp.Or(f.UserID, c.Env.Get(config.TelegramUserVar)))
	account, err := c.Place.Home.Telegram()
	if err != nil && (token == "" || user == "") {
		return account, err
	}
	if account.BotToken = cmp.Or(token, strings.TrimSpace(account.BotToken)); account.BotToken == "" {
		return account, errNoBot
	}
	if user != "" {
		account.UserID, _ = strconv.ParseInt(user, 10, 64) // Check refuses the zero
	}
	if err := account.Check(); err != nil {
		return account, command.Usage("%w", err)
	}
	return account, nil
}

var errNoBot = agents.Refuse("no Telegram bot is set up; run ggboss telegram first")

// Telegram saves the account.
type Telegram struct{ BotFlags }

// Do implements Command.
func (t *Telegram) Do(_ context.Context, c *command.Call) (command.Result, error) {
	input := bufio.NewReader(os.Stdin)
	if t.BotToken == "" {
		fmt.Fprint(os.Stderr, "In Telegram, write /newbot to @BotFather.\nThe bot's token: ")
		if term.IsTerminal(int(os.Stdin.Fd())) {
			token, _ := term.ReadPassword(int(os.Stdin.Fd())) // an empty one is refused below
			t.BotToken = string(token)
			fmt.Fprintln(os.Stderr)
		} else {
			t.BotToken, _ = input.ReadString('\n')
		}
	}
	if t.UserID == "" {
		fmt.Fprint(os.Stderr, "Your numeric user id, which @userinfobot tells you: ")
		t.UserID, _ = input.ReadString('\n')
	}
	account := config.TelegramAccount{BotToken: strings.TrimSpace(t.BotToken)}
	account.UserID, _ = strconv.ParseInt(strings.TrimSpace(t.UserID), 10, 64) // Check refuses the zero
	if err := account.Check(); err != nil {
		return nil, command.Usage("%w", err)
	}
	path := c.Place.Home.Path(config.TelegramFile)
	if err := os.Chmod(path, 0o600); err != nil && !errors.Is(err, os.ErrNotExist) { // a new file takes the old one's mode
		return nil, err
	}
	if err := config.WriteJSON(path, account); err != nil {
		return nil, err
	}
	return command.Say("Saved in %s. Open the bot's chat, press Start, and run ggboss serve.", path), nil
}

// Serve connects a team to the user's phone.
type Serve struct {
	BotFlags
	Project     []string `short:"p" sep:"none" placeholder:"[NAME=][HOST:]DIR" help:"A project, as for ggboss itself."`
	BossModel   string   `placeholder:"MODEL" help:"The boss's model, if the team has yet to start."`
	WorkerModel string   `placeholder:"MODEL" help:"The workers' model, likewise."`
	Yolo        *bool    `negatable:"" help:"Let the workers that this command starts act without asking for permission."`
	taskcmd.Pacing
}

// Do implements Command.
func (s *Serve) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	account, err := s.account(c)
	if err != nil {
		return nil, err
	}
	c.Env = c.Env.Without(config.TelegramTokenVar, config.TelegramUserVar) // agents get this environment
	if !c.Again {
		start := Start{Project: s.Project, BossModel: s.BossModel, WorkerModel: s.WorkerModel, Yolo: s.Yolo, Pacing: s.Pacing, Detach: true}
		if _, err := start.Do(ctx, c); err != nil {
			return nil, err
		}
	}
	err = c.Host.Reach().Serve(ctx, account, c.Env, func(line string) { c.Remark(line) })
	if ctx.Err() != nil {
		return command.Say("The team has stopped, and so has its bot."), nil //nolint:nilerr // or its caller has left, and reads nothing
	}
	return nil, err
}

// AlertsTest sends a message by each way that is set up.
type AlertsTest struct{}

// Do implements Command.
func (*AlertsTest) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	const text = "This is a test. ggboss can reach you here."
	settings, err := c.Place.Home.Load()
	if err != nil {
		return nil, err
	}
	var sent []string
	var failures []error
	note := func(way string, err error) {
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", way, err))
		} else {
			sent = append(sent, "Sent by "+way+".")
		}
	}
	if settings.Alerts.Push != "" {
		note("push", away.Notice{Title: "ggboss", Text: text}.Post(ctx, settings.Alerts.Push))
	}
	if account, err := (BotFlags{}).account(c); err == nil {
		note("Telegram", away.SendTest(ctx, account, c.Env, text))
	} else if !errors.Is(err, errNoBot) {
		note("Telegram", err)
	}
	if len(sent)+len(failures) == 0 {
		return nil, agents.Refuse("nothing is set up; put push = URL under [alerts] in config.toml, or run ggboss telegram")
	}
	return command.Said{Message: strings.Join(sent, "\n")}, errors.Join(failures...)
}
