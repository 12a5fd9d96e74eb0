package teamcmd

import (
	"fmt"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/app/command"
	"ggboss/config"
)

// checkRunningYolo is for a flag that would leave the running workers as they are, against its word.
func (s *Start) checkRunningYolo(c *command.Call) error {
	var others []string
	for _, worker := range c.Team.State().Workers() {
		if s.Yolo != nil && len(s.Project) == 0 && worker.Yolo != *s.Yolo {
			others = append(others, string(worker.Name))
		}
	}
	const wayOut = "run ggboss down %s --keep-log, and then ggboss continue"
	switch names := strings.Join(others, ", "); {
	case names == "":
	case *s.Yolo:
		c.Script.Progress(fmt.Sprintf("These workers already run, and still ask for permission: %s. To change that, "+wayOut+" --yolo.", names, c.Place.Name))
	default:
		return agents.Refuse("these workers already run, and skip their permission prompts: %s; "+wayOut+" --no-yolo", names, c.Place.Name)
	}
	return nil
}

// canSkip refuses a start whose workers' CLI would not skip its prompts on this machine.
func (s *Start) canSkip(c *command.Call, model collar.Choice, projects []config.Project) error {
	isLocal := func(project config.Project) bool {
		host, _ := config.SplitHost(project.Dir)
		return host == ""
	}
	if s.Yolo == nil || !*s.Yolo || model.Collar == "" || !slices.ContainsFunc(projects, isLocal) {
		return nil
	}
	cli, err := c.Team.Collars.Get(model.Collar)
	if err == nil {
		err = cli.CheckYolo(c.Env)
	}
	if err != nil {
		return agents.Refuse("%w", err)
	}
	return nil
}
