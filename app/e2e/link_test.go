package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"ggboss/app/command/taskcmd"
	"ggboss/vt"
)

// workedIn makes a folder, and a session of Claude Code's in it.
func (s *session) workedIn(name string, ago time.Duration) {
	s.write(name+"/.keep", "")
	file, at := "../home/.claude/projects/p/"+strings.ReplaceAll(name, "/", "-")+".jsonl", time.Now().Add(-ago)
	s.write(file, fmt.Sprintf(`{"type":"user","cwd":%q}`, s.path(name)))
	s.must(os.Chtimes(s.path(file), at, at))
}

func (s *session) linked(want string) {
	s.Helper()
	projects, err := s.home.Links()
	s.must(err)
	var got []string
	for _, project := range projects {
		got = append(got, project.Name+"="+strings.TrimPrefix(project.Dir, s.dir+"/"))
	}
	equal(s, "links.json", strings.Join(got, ", "), want)
}

func TestLinkFromAShell(t *testing.T) {
	s := start(t)
	equal(t, "an empty list", s.run("link", "--list", "--json").stdout, "[]\n")
	s.try("link").exits(2).prints("link DIR", "--remove NAME", "--list")
	s.workedIn("a/api", 3*time.Hour)
	s.workedIn("found", time.Hour)
	s.write("b/api/.keep", "")
	s.write("x=1, y/.keep", "")
	s.must(os.Symlink("a/api", s.path("alias")))

	s.run("link", "a/api", "b/api/", "alias", "x=1, y").prints("b-api")
	s.run("link", "web=x=1, y")
	const all = "api=a/api, b-api=b/api, web=x=1, y"
	s.linked(all)
	s.try("link", "found", "gone").exits(3).prints("no such file", s.path("gone"))
	s.try("link", ".keep").exits(3).prints("not a folder")
	s.try("link", "API=found").exits(3).prints("taken")
	s.try("link", "boss=found").exits(3)
	s.try("link", "a b=found").exits(2)
	s.try("link", "").exits(2)
	s.try("link", "--remove", "found").exits(3)
	s.linked(all)

	s.must(os.RemoveAll(s.path("b")))
	var rows []string
	list := s.run("link", "--list", "--json").prints(`"name":"found","cwd":"`+s.path("found")+`","linked":false,"sources":["claude"],"lastUsed":"2`, `"sources":[],"lastUsed":null`)
	for _, row := range decode[taskcmd.LinkList](list) {
		rows = append(rows, fmt.Sprint(row.Name, " ", row.Linked, row.Missing))
	}
	equal(t, "the list", strings.Join(rows, ", "), "found false false, api true false, b-api true true, web true false")
	s.run("link", "--remove", "b-api", "--remove", "./alias")
	s.linked("web=x=1, y")
	equal(t, "whether a team was started", s.exists(s.home.Path("teams")), false)

	s.write(s.home.Path("links.json"), `{"projects": [`)
	s.try("link", "found").exits(1).prints("links.json line")
	s.open(small, "link").ends(1).sees("links.json line")
	equal(t, "the broken file", s.read(s.home.Path("links.json")), `{"projects": [`)
}

func TestLinkPicker(t *testing.T) {
	s := start(t)
	s.workedIn("api", 3*time.Hour)
	s.workedIn("web", 5*time.Hour)
	s.workedIn("日本語", 72*time.Hour)
	s.write("../home/my notes/.keep", "")
	s.write("meanwhile/.keep", "")
	s.run("link", "web")

	w := s.open(small, "link").sees("[ ] api", "[x] web", "[ ] 日本語", "claude", "3h", "3d")
	s.run("link", "meanwhile")
	w.clicks("[x] web").sees("[ ] web").types("日本").loses("[ ] api").types(" ").sees("[x] 日本語").presses("C-u").sees("[ ] api")
	w.types("~/my note").presses("Enter").sees("Not linked: no such file")
	w.types("s").presses("Tab").sees("[x] my-notes", "2 ticked of 4")
	w.process.Resize(desk)
	w.until("the picker to fill the new size", func() (any, bool) {
		return w.screen(), strings.Contains(w.frame().Rows[desk.Rows-1].String(), "Enter save")
	})
	w.presses("Enter").ends(0).sees("linked  my-notes")
	s.linked("meanwhile=meanwhile, my-notes=" + s.path("../home/my notes") + ", 日本語=日本語")
}

func TestLinkPickerLeavesAllAsItWas(t *testing.T) {
	s := start(t)
	s.workedIn("api", time.Hour)
	_, _, cell := s.open(small, "link").find("claude")
	equal(t, "whether a source has a colour", cell.Style.FG != 0, true)

	s.env = s.env.With("NO_COLOR", "1")
	const script = `before=$(stty -g); sh -c 'echo $$ >pid; exec "$0" link' "$0"; code=$?; [ "$before" = "$(stty -g)" ] || exit 9; exit $code`
	for _, leave := range []string{"Escape", "C-c", "signal"} {
		w := s.openWith(small, vt.DefaultPalette(), "/bin/sh", "-c", script, s.program).sees("[ ] api").types(" ").sees("[x] api")
		for _, row := range w.frame().Rows {
			for _, cell := range row.Cells {
				equal(t, "a cell's colours", [2]vt.Color{cell.Style.FG, cell.Style.BG}, [2]vt.Color{})
			}
		}
		if leave == "signal" {
			var pid int
			_, err := fmt.Sscan(s.read("pid"), &pid)
			s.must(err)
			s.must(syscall.Kill(pid, syscall.SIGTERM))
			w.ends(1).sees("nothing was saved")
		} else {
			w.presses(leave).ends(0).sees("as they were")
		}
		w.loses("[x] api")
		s.linked("")
	}
}
