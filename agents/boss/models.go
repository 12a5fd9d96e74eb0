package boss

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"ggboss/agents/collar"
	"ggboss/config"
)

// errNoCLI is the boss's fault on a machine with no agent CLI.
var errNoCLI = errors.New("no agent CLI is installed")

// Models is what the boss and the workers run on. A Collar is empty if no CLI is installed.
type Models struct {
	Boss, Worker collar.Choice
}

// ChooseModels takes each model from its flag, else from the settings, else from
// the first installed CLI.
func ChooseModels(collars collar.Set, env config.Environment, bossFlag, workerFlag string) (Models, error) {
	settings, err := collars.Home.Settings()
	if err != nil {
		return Models{}, err
	}
	saved := func(provider, model string) string { return strings.Trim(provider+":"+model, ":") }
	boss, bossErr := collars.Choose(cmp.Or(bossFlag, saved(settings.BossProvider, settings.BossModel)))
	worker, workerErr := collars.Choose(cmp.Or(workerFlag, saved(settings.WorkerProvider, settings.WorkerModel)))
	boss.Effort = cmp.Or(boss.Effort, settings.BossThinkingLevel)
	installed := collars.Installed(env)
	if i := slices.IndexFunc(installed, func(c *collar.Collar) bool { return c.Headless != nil }); i >= 0 && boss.Collar == "" {
		boss.Collar, boss.Model = installed[i].Name, cmp.Or(boss.Model, installed[i].Models.Boss)
	}
	if i := slices.IndexFunc(installed, func(c *collar.Collar) bool { return c.Pane != nil }); i >= 0 && worker.Collar == "" {
		worker.Collar, worker.Model = installed[i].Name, cmp.Or(worker.Model, installed[i].Models.Worker)
	}
	return Models{boss, worker}, errors.Join(bossErr, workerErr)
}

func installHint(collars collar.Set) string {
	hint := "No agent CLI is installed, so each project has a shell. Install one, then run ggboss down and start again:"
	for _, name := range collars.Names()[:3] {
		if c, err := collars.Get(name); err == nil {
			hint += "\n  " + c.Install
		}
	}
	return hint + "\nggboss demo shows the workspace with no CLI."
}
