package doctor

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"ggboss/agents/collar"
	"ggboss/agents/flow/dotenv"
	"ggboss/app/command"
	"ggboss/app/command/runcmd"
	"ggboss/config"
)

// checkRoster checks each lane's CLI and key, and previews how it is called. A lane needs them, so a warning is a failure here.
func checkRoster(ctx context.Context, c *command.Call, r runcmd.Rostering) (checks []Check) {
	root := runcmd.Checkout(ctx, c)
	loaded, lanes, err := r.Load(c, root)
	if err != nil {
		return []Check{{"roster", CheckFail, err.Error(), "see ggboss agents"}}
	}
	file, _ := dotenv.Read(root, c.Env) // load has read it
	asked, env := map[string][]Check{}, c.Env
	for _, lane := range lanes {
		if asked[lane.Model.Collar] == nil {
			asked[lane.Model.Collar] = checkLaneCLI(ctx, c, lane.Model.Collar, file)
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
			checks = append(checks, Check{name + ", login", rows[1].Status, rows[1].Detail, rows[1].Hint})
		}
	}
	if loaded.Manifest.Compose != nil {
		checks = append(checks, checkProgram(ctx, c, "docker", CheckFail, "install Docker with its compose plugin, or take compose out of the manifest"))
	}
	return checks
}

// checkLaneCLI is checkCLI with the keys that a run would give that CLI from .env.
func checkLaneCLI(ctx context.Context, c *command.Call, name string, file dotenv.File) []Check {
	var keys config.Environment
	if cli, err := (collar.Set{Home: c.Place.Home}).Get(name); err == nil {
		keys = file.Keys(ctx, cli, c.Env)
	}
	within := *c
	within.Env = slices.Concat(c.Env, keys)
	rows := checkCLI(ctx, &within, name)
	if len(rows) > 1 && len(keys) > 0 {
		rows[1].Detail += ", with " + strings.Join(keys.Names(), " and ") + " from .env"
	}
	return rows
}

// checkDotEnv tells which installed CLI a workflow would give a key from the repository's .env.
func checkDotEnv(ctx context.Context, c *command.Call, root string) Check {
	file, err := dotenv.Read(root, c.Env)
	if err != nil || len(file.Names()) == 0 {
		return checkFile(dotenv.FileName, file.Path, err)
	}
	var given []string
	all, _ := collar.Set{Home: c.Place.Home}.All() // a broken collar has its own row
	for _, cli := range all {
		if program, _ := cli.Find(c.Env, ""); program == "" || cli.Hidden && len(cli.Needs) == 0 {
			continue
		}
		if keys := file.Keys(ctx, cli, c.Env); len(keys) > 0 {
			given = append(given, cli.Name+" gets "+strings.Join(keys.Names(), " and "))
		}
	}
	return Check{dotenv.FileName, CheckOK, "in a workflow, " + cmp.Or(strings.Join(given, "; "), "no CLI gets a key from it"), ""}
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
