package command

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"ggboss/agents/collar"
	"ggboss/config"
)

// checkRoster checks each lane's CLI and key, and previews how it is called. A lane needs them, so a warning is a failure here.
func (c *Call) checkRoster(ctx context.Context, r Rostering) (checks []Check) {
	loaded, lanes, env, err := r.load(c, c.checkout(ctx))
	if err != nil {
		return []Check{{"roster", CheckFail, err.Error(), "see ggboss agents"}}
	}
	within, asked := *c, map[string][]Check{}
	// No run has been started, so the CLIs get only logins from a .env that may have come with a clone.
	within.Env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains(c.Env, entry) && !config.SecretName(name) && !strings.HasPrefix(name, "GOOGLE_")
	})
	for _, lane := range lanes {
		if asked[lane.Model.Collar] == nil {
			asked[lane.Model.Collar] = within.checkCLI(ctx, lane.Model.Collar)
		}
		rows, name := asked[lane.Model.Collar], "lane "+lane.ID
		cli, err := collar.Set{Home: c.Place.Home}.Get(lane.Model.Collar)
		check := Check{Name: name, Status: CheckOK}
		if err == nil && cli.Exec != nil {
			check.Detail = cli.Preview(lane.Model, env, true)
		}
		ownLogin := err == nil && len(cli.Needs) == 0 && !lane.Local
		switch {
		case rows[0].Status != CheckOK:
			check.Status, check.Hint = CheckFail, rows[0].Detail+": "+rows[0].Hint
		case cli.Exec == nil:
			check.Status, check.Detail, check.Hint = CheckFail, "its collar has no [exec] table", "choose another model"
		case ownLogin && strings.HasPrefix(rows[1].Detail, loggedOut):
			check.Status, check.Hint = CheckFail, loggedOut+": "+rows[1].Hint
		case lane.Local:
			if err := localServer(ctx, lane.Model.Collar, env); err != nil {
				check.Status, check.Hint = CheckFail, "start the model's server: "+err.Error()
			}
		}
		if checks = append(checks, check); check.Status == CheckOK {
			checks = append(checks, Check{name + ", read-only", CheckOK, cli.Preview(lane.Model, env, false), ""})
		}
	}
	if loaded.Manifest.Compose != nil {
		checks = append(checks, c.checkProgram(ctx, "docker", CheckFail, "install Docker with its compose plugin, or take compose out of the manifest"))
	}
	return checks
}

// localServer asks where Codex would for a local model.
func localServer(ctx context.Context, name string, env config.Environment) error {
	base := cmp.Or(env.Get("CODEX_OSS_BASE_URL"), map[string]string{"oss": "http://localhost:11434/v1", "lmstudio": "http://localhost:1234/v1"}[name])
	if base == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimRight(base, "/")+"/models", nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}
