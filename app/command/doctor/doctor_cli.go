package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"ggboss/agents/collar"
	"ggboss/app/command"
)

const loggedOut = "not logged in"

// checkCLIs covers the three main CLIs and any other that is installed, all at once.
func checkCLIs(ctx context.Context, c *command.Call) []Check {
	names := collar.Usual()
	for _, cli := range (collar.Set{Home: c.Place.Home}).Installed(c.Env) {
		if !slices.Contains(names, cli.Name) {
			names = append(names, cli.Name)
		}
	}
	results := make([][]Check, len(names))
	var asking sync.WaitGroup
	for i, name := range names {
		asking.Go(func() { results[i] = checkCLI(ctx, c, name) })
	}
	asking.Wait()

	var usable []string
	overall := Check{"agents", CheckFail, "no agent CLI is installed and runs", "install one, as with npm install -g @anthropic-ai/claude-code"}
	for _, rows := range results {
		switch {
		case rows[0].Status != CheckOK:
		case strings.HasPrefix(rows[1].Detail, loggedOut):
			overall.Detail, overall.Hint = "no agent CLI is logged in", rows[1].Hint
		default:
			usable = append(usable, rows[0].Name)
		}
	}
	if len(usable) > 0 {
		overall = Check{"agents", CheckOK, strings.Join(usable, ", "), ""}
	}
	return append(slices.Concat(results...), overall)
}

// checkCLI gives a row for a collar's CLI and, if that runs, one for its login. Neither
// is worse than a warning, since another CLI can do the work.
func checkCLI(ctx context.Context, c *command.Call, name string) []Check {
	set := collar.Set{Home: c.Place.Home}
	cli, err := set.Get(name)
	if err != nil {
		return []Check{{name, CheckWarn, err.Error(), "correct " + set.Path(name)}}
	}
	install := cmp.Or(command.When(cli.Install != "", "run "+cli.Install), "put a working "+cli.Program+" on the PATH")
	self, _ := os.Executable() // without it, only the scripted collar goes missing
	program, err := cli.Find(c.Env, self)
	if err != nil && program != "" {
		return []Check{{name, CheckWarn, "it has no key", "set " + strings.Join(cli.Needs, " and ")}}
	} else if err != nil {
		return []Check{{name, CheckWarn, cli.Program + " is not on the PATH", install}}
	}
	version, complaint, err := cli.Ask(ctx, c.Env, program, "--version")
	switch version = firstLineOf(cmp.Or(version, complaint)); {
	case errors.Is(err, context.DeadlineExceeded):
		return []Check{{name, CheckWarn, program + " is slow: it has not answered --version in time", "run ggboss doctor again when the machine is less busy"}}
	case err != nil && cli.Install != "":
		return []Check{{name, CheckWarn, strings.TrimSuffix(fmt.Sprintf("%s --version: %v: %s", program, err, version), ": "), install}}
	case err != nil: // a user's own CLI need not have the flag
		version = ""
	}
	checks := []Check{{name, CheckOK, listed(version, program), ""}, checkLogin(name, cli.Login(ctx, c.Env, program))}
	if drift := cli.Drift(version); drift != "" {
		checks = append(checks, Check{name + " version", CheckWarn, drift, cli.DriftAdvice()})
	}
	if refusal, refuses := errors.AsType[collar.RootRefusal](cli.CheckYolo(c.Env)); refuses {
		checks = append(checks, Check{name + " --yolo", CheckWarn, refusal.Cause(), refusal.WayOut()})
	}
	return checks
}

func checkLogin(name string, login collar.Login) Check {
	check := Check{name + " login", CheckOK, "not checked", login.Fix}
	switch login.Kind {
	case collar.Subscription:
		check.Detail = "subscription"
	case collar.APIKey:
		check.Detail = "API key"
	case collar.NoLogin:
		check.Status, check.Detail = CheckWarn, loggedOut
	case collar.DoubtfulLogin:
		check.Status, check.Detail = CheckWarn, "unknown"
	}
	check.Detail += command.When(login.Source != "", " ("+login.Source+")")
	return check
}
