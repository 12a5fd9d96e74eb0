package e2e

import (
	"fmt"
	"testing"

	"ggboss/agents/flow/oneshot"
	"ggboss/app/command/taskcmd"
	"ggboss/app/command/teamcmd"
)

func TestFilesAreReadInAnyLetterCase(t *testing.T) {
	s := start(t)
	s.standIn("claude", subscribed)
	s.write(s.home.Path("config.toml"), "Max_Hops = '7'\n[Alerts]\nDesktop = 'Off'\n[theme]\nBackground = 'Default'\n")
	s.write(s.home.Path("settings.json"), `{"BossProvider": "Claude", "bossThinkingLevel": "High", "WORKERPROVIDER": "Anthropic"}`)
	s.collar("mine", "Base = 'Claude'\n[Headless]\nProtocol = 'Stream-JSON'")
	s.write(".gitgang/config.json", `{"$schema": "x", "Reviewer": "Claude", "AutoMerge": "Off", "timeoutms": "5", "models": {"Codex": "m"}}`)
	s.write("pangloss.config.json", `{"$schema": "x", "Max_Rounds": "2", "default_roster": "Frontier"}`)
	rows := s.diagnosed(0)
	for _, name := range []string{"config.toml", "settings.json", "collars/mine.toml", ".gitgang/config.json", "pangloss.config.json"} {
		s.holds(name, rows[name], "ok: /")
	}
	equal(t, "what is ignored", rows["ignored"], "")
	settings := map[string]teamcmd.Setting{}
	for _, setting := range decode[teamcmd.Settings](s.run("config", "--json")) {
		settings[setting.Name] = setting
	}
	values := fmt.Sprintln(settings["max_hops"].Value, settings["alerts.desktop"].Value, settings["boss_model"].Value, settings["worker_model"].Value)
	equal(t, "the values", values, "7 off claude@high claude\n")
	s.holds("the source", settings["alerts.desktop"].Source, "line 3")
	s.run("hitch", "w", "-c", "Scripted", "-m", "SCRIPTED:a")
	equal(t, "the agent's model", s.status("w").Collar+":"+s.status("w").Model, "scripted:a")
}

func TestAListUnderAMisspeltKeyIsNotTakenForAnEmptyOne(t *testing.T) {
	s := start(t)
	const links, tasks = `{"project": [{"cwd": "/srv/api"}]}`, `{"tasks": [{"title": "a"}], "Tasks": []}`
	s.write(s.home.Path("links.json"), links)
	s.write(s.home.Path("tasks.json"), tasks)
	s.try("link", ".").prints(`links.json line 1: there is no setting "project"`, `under "projects"`)
	s.try("--detach").prints(`under "projects"`)
	s.try("tasks", "add", "api", "b").exits(1).prints("tasks.json line 1", "write one list")
	equal(t, "the files", s.read(s.home.Path("links.json"))+s.read(s.home.Path("tasks.json")), links+tasks)
}

func TestWhatAFileSaysToNoEffectIsReported(t *testing.T) {
	s := start(t)
	s.repos("api", "web")
	s.write(s.home.Path("settings.json"), `{"bossModle": "opus"}`)
	s.write(s.home.Path("tasks.json"), `{"tasks": [{"id": "ABCDEF", "project": "api", "title": "first", "describe": "x"},
		{"id": 2, "project": "api", "title": "second", "after": "abcd"}, {"project": "api", "title": "third", "after": "first"}]}`)
	listed := s.run("tasks", "--json").prints(`line 1: there is no setting "tasks.describe"`, `"third" comes after "first", which is no task's id`)
	second := decode[taskcmd.TaskList](listed)[1]
	equal(t, "the second task", second.ID+" "+second.After, "2 ABCDEF")
	s.try("doctor").prints("bossModle", "tasks.describe")
	s.open(desk, scriptedTeam...).sees("bossModle")
}

func TestHandWrittenSettingsDoNotMakeATreeDirty(t *testing.T) {
	s := start(t)
	s.repos(".")
	s.write(".gitgang/config.json", `{"reviewer": "Scripted:r"}`)
	s.write("pangloss.config.json", "{}")
	s.model("a", "", "<<write:made.txt x>>")
	s.model("r", "", says(`{"status":"approve","mergePlan":{"order":["scripted"]}}`))
	s.write("sub/notes.txt", "")
	s.dir = s.path("sub")
	args := []string{"oneshot", "do the task", "--json", "--agents", "scripted:a", "--check", "true"}
	s.try(args...).exits(3).prints("clean tree", "sub/")
	s.shell("rm notes.txt")
	equal(t, "the outcome", fmt.Sprint(decode[oneshot.Report](s.run(args...)).Outcome), "approved")
}
