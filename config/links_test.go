package config

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
)

func linksWith(t *testing.T, text string) (home Home, read func() string) {
	t.Helper()
	home = Home(t.TempDir())
	if err := os.WriteFile(home.Path(LinksFile), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return home, func() string {
		now, _ := os.ReadFile(home.Path(LinksFile))
		return string(now)
	}
}

func adding(dir string) func([]Project) ([]Project, error) {
	return func(linked []Project) ([]Project, error) { return append(linked, Project{Dir: dir}), nil }
}

func TestChangingLinksKeepsUnknownKeys(t *testing.T) {
	home, read := linksWith(t, `{"id":12345678901234567890,"Projects":[{"name":"a","cwd":"/a","x":1},{"name":"b","cwd":"/b","verify":"a&&b"},]}`)
	err := home.ChangeLinks(func(linked []Project) ([]Project, error) {
		return []Project{{Name: "new", Dir: linked[1].Dir}, {Dir: "/c"}}, nil
	})
	want := `{"id":12345678901234567890,"projects":[{"cwd":"/b","name":"new","verify":"a&&b"},{"cwd":"/c","name":"c"}]}`
	if got := strings.Join(strings.Fields(read()), ""); err != nil || got != want {
		t.Fatalf("got %s, %v\nwant %s", got, err, want)
	}
}

func TestAFailedChangeLeavesTheLinks(t *testing.T) {
	refuse := func([]Project) ([]Project, error) { return nil, errors.New("no") }
	for text, change := range map[string]func([]Project) ([]Project, error){
		`{"projects":[`: adding("/a"), `[]`: adding("/a"), `{"projects":[{"name":"a"}]}`: adding("/a"), `{}`: refuse, `{ }`: adding("/\xff"),
	} {
		home, read := linksWith(t, text)
		if err := home.ChangeLinks(change); err == nil || read() != text {
			t.Errorf("%s became %s, with the error %v", text, read(), err)
		}
	}
}

func TestLinksChangedAtOnceAreAllKept(t *testing.T) {
	const writers = 20
	home := Home(t.TempDir() + "/new")
	var group sync.WaitGroup
	for i := range writers {
		group.Go(func() {
			if err := home.ChangeLinks(adding(fmt.Sprint("/", i))); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if linked, err := home.Links(); len(linked) != writers {
		t.Fatalf("%d links are left of %d: %v", len(linked), writers, err)
	}
}

func TestProjectsNeverShareAName(t *testing.T) {
	long := strings.Repeat("x", 70)
	var got []string
	for _, project := range NameProjects([]Project{
		{Dir: "/shop/api"}, {Name: "API", Dir: "/kept"}, {Dir: "/old/shop/api"}, {Name: "api", Dir: "/b/c"}, {Dir: "/gg/boss"},
		{Name: "my app", Dir: "/d"}, {Dir: "/e/my-app"}, {Dir: "/" + long + "/" + long}, {Dir: "/a/" + long + "/" + long},
	}) {
		got = append(got, project.Name)
	}
	if want := []string{"shop-api", "API", "api-2", "b-api", "gg-boss", "my app", "e-my-app", long[:60], long[:58] + "-2"}; !slices.Equal(got, want) {
		t.Fatalf("got %q\nwant %q", got, want)
	}
}
