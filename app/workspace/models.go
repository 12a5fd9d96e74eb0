package workspace

import (
	"context"
	"fmt"
	"slices"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/panes/dialog"
)

// pickModel offers the models of every installed CLI. It opens at once, and fills as each CLI answers.
func (w *Workspace) pickModel(kind agents.Kind, commandName string) error {
	b := w.shared.host.Boss()
	if b == nil {
		return errNoBoss
	}
	current := map[agents.Kind]collar.Choice{agents.BossKind: b.Models().Boss, agents.WorkerKind: b.Models().Worker}[kind]
	choose := func(model string) { w.runArgv(nil, commandName, "--", model) }
	picker := &dialog.Picker{Title: fmt.Sprintf("The %s's model, now %s", kind, current), Placeholder: "filter, or type TOOL:MODEL", Typed: choose}
	installed := slices.DeleteFunc(w.shared.team.Collars.Installed(w.call.Env), func(c *collar.Collar) bool {
		return kind == agents.BossKind && c.Headless == nil || kind != agents.BossKind && c.Pane == nil
	})
	lists := make([][]dialog.Item, len(installed))
	for i, c := range installed {
		lists[i] = []dialog.Item{w.item(c.Name, "its own default", func() { choose(c.Name) })}
		w.shared.team.Go("listing models", func(ctx context.Context) {
			models, err := c.ListModels(ctx, w.call.Env, w.shared.team.Self)
			w.locked(func() {
				for _, model := range models {
					name := c.Name + ":" + model
					lists[i] = append(lists[i], w.item(name, "", func() { choose(name) }))
				}
				picker.Replace(slices.Concat(lists...))
				w.complain(err)
				w.dirty = true
			})
		})
	}
	picker.Items, w.dialog = slices.Concat(lists...), picker
	return nil
}
