package doctor

import (
	"os"

	"ggboss/agents/backlog"
	"ggboss/agents/collar"
	"ggboss/agents/flow/dotenv"
	"ggboss/agents/flow/fusionconfig"
	"ggboss/agents/flow/gitgang"
	"ggboss/app/command"
	"ggboss/app/command/runcmd"
	"ggboss/app/command/taskcmd"
	"ggboss/app/command/teamcmd"
	"ggboss/config"
)

// checkFiles reads each file that people edit, with the code that uses it.
func checkFiles(c *command.Call, root string) []Check {
	home, collars := c.Place.Home, collar.Set{Home: c.Place.Home}
	_, preferences := c.Table.LoadPreferences(home)
	projects, links := home.Links()
	_, settings := home.Settings()
	_, tasks := backlog.Store{Home: home}.Read()
	_, gangFile := gitgang.LoadSettings(root, config.Environment{}.With(config.HomeVar, home.Path()))
	checks := []Check{
		checkFile(config.FileName, home.Path(config.FileName), preferences),
		checkFile(config.LinksFile, home.Path(config.LinksFile), links),
		checkFile(config.SettingsFile, home.Path(config.SettingsFile), settings),
		checkFile(backlog.FileName, home.Path(backlog.FileName), tasks),
		checkFile(gitgang.StateFolder+"/config.json", gitgang.SettingsPath(root), gangFile),
	}
	ignored := teamcmd.Ignored(c)
	if _, err := dotenv.Read(root, c.Env); err == nil { // else its own row fails
		loaded, err := runcmd.LoadFusionConfig(c, root, "")
		checks = append(checks, checkFile(fusionconfig.FileName, loaded.Path, err))
		ignored = append(ignored, loaded.Notes...)
	}
	for _, note := range ignored {
		checks = append(checks, Check{"ignored", CheckWarn, note, "correct it, or take it out"})
	}
	for _, name := range collars.Names() {
		if _, err := os.Lstat(collars.Path(name)); err == nil {
			_, err := collars.Get(name)
			checks = append(checks, checkFile("collars/"+name+".toml", collars.Path(name), err))
		}
	}
	if _, err := gitgang.LoadSettings("", c.Env); err != nil {
		checks = append(checks, Check{"environment", CheckFail, err.Error(), "correct the variable, or unset it"})
	}
	for _, project := range config.NameProjects(projects) {
		if _, exists := taskcmd.LinkedFolder(c, project); links == nil && !exists {
			checks = append(checks, Check{"project " + project.Name, CheckWarn, project.Dir + " is not a folder", "run ggboss link --remove " + project.Name})
		}
	}
	return checks
}

func checkFile(name, path string, problem error) Check {
	if problem != nil {
		return Check{name, CheckFail, problem.Error(), "correct the file, or move it away to get the defaults"}
	} else if _, err := os.Stat(path); err != nil {
		return Check{name, CheckOK, "none, so the defaults hold", ""}
	}
	return Check{name, CheckOK, path, ""}
}
