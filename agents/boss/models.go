package boss

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/config"
)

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
	saved := func(provider, model string) string {
		return strings.Trim(strings.TrimSpace(provider)+":"+strings.TrimSpace(model), ":")
	}
	boss, bossErr := collars.Choose(cmp.Or(bossFlag, saved(settings.BossProvider, settings.BossModel)))
	worker, workerErr := collars.Choose(cmp.Or(workerFlag, saved(settings.WorkerProvider, settings.WorkerModel)))
	if bossErr != nil && bossFlag == "" || workerErr != nil && workerFlag == "" {
		return Models{}, fmt.Errorf("%s: %w", collars.Home.Path(config.SettingsFile), errors.Join(bossErr, workerErr))
	}
	boss.Effort = cmp.Or(boss.Effort, config.Word(settings.BossThinkingLevel))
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
	for _, name := range collar.Usual() {
		if c, err := collars.Get(name); err == nil {
			hint += "\n  " + c.Install
		}
	}
	return hint + "\nggboss demo shows the workspace with no CLI."
}

// Models is what the boss and the workers run on now.
func (b *Boss) Models() Models { return Models{b.settings().Models.Boss, b.scheduler.Model()} }

// SetModel is for the boss's next launch.
func (b *Boss) SetModel(model collar.Choice) {
	b.mu.Lock()
	b.options.Models.Boss = model
	b.mu.Unlock()
	b.remember()
}

// SaveModel checks that a model could be launched, and writes it to the settings.
func SaveModel(collars collar.Set, env config.Environment, store config.Home, kind agents.Kind, text, fallback string) (collar.Choice, error) {
	choice, err := collars.Choose(text)
	var c *collar.Collar
	if choice.Collar = cmp.Or(choice.Collar, fallback); err == nil {
		c, err = collars.Get(choice.Collar)
	}
	if self, _ := os.Executable(); err == nil {
		err = c.Check(collar.Launch{Spec: agents.Spec{Kind: kind, Model: choice.Model, Effort: choice.Effort}, Env: env, Self: self})
	}
	if err != nil {
		return choice, agents.Refuse("%w", err)
	}
	return choice, store.ChangeSettings(func(s *config.Settings) {
		if kind == agents.BossKind {
			s.BossProvider, s.BossModel, s.BossThinkingLevel = choice.Collar, choice.Model, cmp.Or(choice.Effort, s.BossThinkingLevel)
		} else {
			s.WorkerProvider, s.WorkerModel = choice.Collar, strings.TrimSuffix(choice.Model+"@"+choice.Effort, "@")
		}
	})
}
