package discovery

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"ggboss/config"
)

// user is a home with histories in it.
type user struct {
	testing.TB
	home string
	env  config.Environment
	// clock gives each file a later time than the one before.
	clock time.Time
}

func newUser(t testing.TB) *user {
	u := &user{TB: t, home: resolved(t.TempDir()), clock: time.Unix(1_700_000_000, 0)}
	u.env = config.Environment{"HOME=" + u.home}
	return u
}

func (u *user) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u *user) folder(name string) string {
	u.must(os.MkdirAll(filepath.Join(u.home, name), 0o700))
	return filepath.Join(u.home, name)
}

func (u *user) write(name, text string) string {
	path := filepath.Join(u.folder(filepath.Dir(name)), filepath.Base(name))
	u.clock = u.clock.Add(time.Minute)
	u.must(os.WriteFile(path, []byte(text), 0o600))
	u.must(os.Chtimes(path, u.clock, u.clock))
	return path
}

func (u *user) find() []Project { return Find(u.env, config.Home(filepath.Join(u.home, ".gg/boss"))) }

func (u *user) finds(want ...string) {
	u.Helper()
	var got []string
	for _, project := range u.find() {
		got = append(got, fmt.Sprint(strings.TrimPrefix(project.Dir, u.home+"/"), project.Sources))
	}
	if !slices.Equal(got, want) {
		u.Fatalf("found %q, want %q", got, want)
	}
}

// session is the start of a recorded session, moved to dir.
func session(t testing.TB, source Source, dir string) string {
	text, err := os.ReadFile("testdata/" + string(source) + ".jsonl")
	if err != nil {
		t.Fatal(err)
	}
	recorded := map[Source]string{Claude: "/home/user/proj", Codex: "/home/user/src/proj", GGCoder: "/home/user/code/shop_api"}[source]
	return strings.ReplaceAll(string(text), `"`+recorded+`"`, fmt.Sprintf("%q", dir))
}

func zipped(text string) string {
	var out bytes.Buffer
	zip := gzip.NewWriter(&out)
	_, _ = zip.Write([]byte(text))
	_ = zip.Close()
	return out.String()
}

func TestSourcesMergeByFolderNewestFirst(t *testing.T) {
	u := newUser(t)
	api, odd := u.folder("api"), u.folder(`my "日本語" app_v1.2-x`)
	u.must(os.Symlink(api, u.home+"/alias"))
	u.write(".gg/sessions/x/cold.jsonl.gz", zipped(session(t, GGCoder, u.folder("cold"))))
	u.write(".gg/sessions/x/a.jsonl", session(t, GGCoder, api))
	u.write(".claude/projects/-a-b/1.jsonl", session(t, Claude, u.folder("a.b")))
	u.write(".claude/projects/-a-b/2.jsonl", session(t, Claude, u.folder("a/b")))
	u.write(".codex/sessions/2025/01/02/early.jsonl", `{"id":"1"}`+"\n"+`{"type":"message","content":[{"text":"<cwd>`+u.folder("early")+`</cwd>"}]}`)
	u.write(".codex/sessions/2026/12/25/r.jsonl", session(t, Codex, odd))
	u.write(".gemini/projects.json", fmt.Sprintf(`{"projects":{%q:"indexed"}}`, u.folder("indexed")))
	u.write(".gemini/tmp/indexed/chats/s.json", "{}")
	u.write(".gemini/tmp/odd/.project_root", odd+"\n")
	u.write(".gemini/tmp/odd/chats/s.jsonl", "{}")
	u.write(".claude/projects/-alias/1.jsonl", session(t, Claude, u.home+"/alias/"))
	newest := u.clock
	u.write(".gg/sessions/x/cold.jsonl", `{"type":"gg_session_redirect","version":1,"target":"cold.jsonl.gz"}`)
	u.write(".gg/sessions/x/a.jsonl.gz", `{"type":"gg_session_redirect","version":1,"target":"a.jsonl"}`)
	u.finds("api[claude ggcoder]", `my "日本語" app_v1.2-x[codex gemini]`, "indexed[gemini]", "early[codex]", "a/b[claude]", "a.b[claude]", "cold[ggcoder]")
	if got := u.find()[0].LastUsed; !got.Equal(newest) {
		t.Fatalf("api was last used at %v, want %v", got, newest)
	}
}

func TestVariablesMoveTheHistories(t *testing.T) {
	u := newUser(t)
	u.write(".claude/projects/p/1.jsonl", session(t, Claude, u.folder("usual")))
	u.write("c/projects/p/1.jsonl", session(t, Claude, u.folder("one")))
	u.write("x/sessions/2026/01/01/1.jsonl", session(t, Codex, u.folder("two")))
	u.write("g/.gemini/tmp/p/.project_root", u.folder("three"))
	u.finds("usual[claude]")
	u.env = append(u.env, "CLAUDE_CONFIG_DIR="+u.home+"/c", "CODEX_HOME="+u.home+"/x", "GEMINI_CLI_HOME="+u.home+"/g")
	u.finds("three[gemini]", "two[codex]", "one[claude]")
}

func TestWhatIsNoProjectIsLeftOut(t *testing.T) {
	u := newUser(t)
	good := session(t, Claude, u.folder("hidden"))
	for i, text := range []string{
		session(t, Claude, u.home+"/vanished"), session(t, Claude, u.write("file", "")), session(t, Claude, "."),
		session(t, Claude, u.folder(".gg/boss")), session(t, Claude, u.folder(".gg/boss/teams/main")),
		"", "\x00\n" + good, "\x1f\x8bbroken", `{"cwd":"` + u.home, fmt.Sprintf(`{"input":{"cwd":%q}}`, u.home),
		strings.Repeat("{}\n", maxLines) + good, zipped(strings.Repeat(" ", maxHead) + good),
	} {
		u.write(fmt.Sprintf(".claude/projects/p/%d.jsonl", i), text)
	}
	u.must(syscall.Mkfifo(u.home+"/.claude/projects/p/pipe.jsonl", 0o600))
	u.must(os.Truncate(u.write(".claude/projects/p/huge.jsonl", session(t, Claude, u.folder(".gg/bossy"))), 1<<33))
	u.must(os.Chtimes(u.home+"/.claude/projects/p/huge.jsonl", u.clock, u.clock))
	u.write(".claude/projects/p/picture.jsonl", fmt.Sprintf("not JSON\n{\"message\":%q,\"cwd\":%q}\n", strings.Repeat("x", 3<<20), u.folder("picture")))
	u.finds("picture[claude]", ".gg/bossy[claude]")
}

func FuzzFolder(f *testing.F) {
	sources := []Source{Claude, Codex, GGCoder}
	for _, source := range sources {
		f.Add([]byte(session(f, source, "/a b")))
		f.Add([]byte(zipped(session(f, source, "/a b"))))
	}
	r, good := newReader(), zipped(`{"cwd":"/good"}`)
	f.Fuzz(func(t *testing.T, text []byte) {
		for _, source := range sources {
			if dir := r.folder(source, bytes.NewReader(text)); dir != "" && !filepath.IsAbs(dir) {
				t.Fatalf("%s gives the folder %q", source, dir)
			}
		}
		if dir := r.folder(GGCoder, strings.NewReader(good)); dir != "/good" {
			t.Fatalf("the next file gives %q", dir)
		}
	})
}

// BenchmarkFind reads 5,000 sessions of 400 KiB each, from 500 projects. Their
// starts are as long as real ones, and the rest of each is a hole.
func BenchmarkFind(b *testing.B) {
	const files, projects, size = 5000, 500, 2 << 30
	u, filler := newUser(b), strings.Repeat("word ", 4<<10)
	for i := range files {
		dir := u.folder(fmt.Sprint("code/", i%projects))
		var path string
		switch name := fmt.Sprintf("%d/%d.jsonl", i%projects, i); i / projects {
		case 0:
			path = u.write(".gg/sessions/"+name+".gz", zipped(session(b, GGCoder, dir)+filler))
		case 1:
			path = u.write(".gg/sessions/"+name, session(b, GGCoder, dir)+filler)
		case 2, 3, 4, 5:
			path = u.write(".codex/sessions/2026/12/"+name, strings.Replace(session(b, Codex, dir), "}\n", `,"instructions":"`+filler+"\"}\n", 1))
		default:
			path = u.write(".claude/projects/"+name, `{"snapshot":"`+strings.Repeat(filler, 3)+"\"}\n"+session(b, Claude, dir))
		}
		u.must(os.Truncate(path, size/files))
	}
	for b.Loop() {
		if found := u.find(); len(found) != projects || len(found[0].Sources) != 3 {
			b.Fatalf("found %d projects, want %d with three sources each", len(found), projects)
		}
	}
}
