package consent

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"ggboss/config"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestACheckoutSharesItsAnswersWithItsFoldersAndWorktreesOnly(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	setup := exec.CommandContext(t.Context(), "sh", "-ec", `
		git init -q api; mkdir api/src plain pointer; ln -s api link; git init -q api/nested
		git -C api -c user.name=t -c user.email=t@t commit -q --allow-empty -m first
		git -C api worktree add -q ../lane
		echo "gitdir: $PWD/api/.git" > pointer/.git`)
	setup.Dir = root
	if output, err := setup.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for dir, want := range map[string]string{
		"api": "api", "api/src": "api", "link": "api", "lane": "api", "api/nested": "api/nested", "plain": "plain", "pointer": "pointer",
	} {
		if got := Of(t.Context(), filepath.Join(root, dir), os.Environ()); string(got) != filepath.Join(root, want) {
			t.Errorf("%s is kept under %s, want %s", dir, got, want)
		}
	}
}

func TestChangedCommandsAreAskedAgain(t *testing.T) {
	store := Store{config.Home(t.TempDir())}
	expect := func(want Answer, commands ...string) {
		t.Helper()
		record, err := store.Get("/api")
		must(t, err)
		if got := record.MayRun(commands); got != want {
			t.Errorf("%q: got %s, want %s", commands, got, want)
		}
	}
	expect(Unasked, "npm test")
	must(t, store.SetRunCommands("/api", []string{"npm ci", "npm test"}, true))
	expect(Yes, "npm ci", "npm test")
	expect(Yes, "npm test")
	expect(Unasked, "npm ci", "npm test; make deploy")
	if record, _ := store.Get("/api"); record.SkipPrompts != Unasked {
		t.Error("a yes to the checks let agents skip prompts")
	}
	must(t, store.SetRunCommands("/api", []string{"make"}, false))
	expect(No, "make")
	must(t, store.SetSkipPrompts("/api", true))
	expect(Yes, "make")
	must(t, store.Forget("/api"))
	expect(Unasked, "make")
}

func TestAnswersGivenAtOnceAreAllKept(t *testing.T) {
	store := Store{config.Home(t.TempDir())}
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() {
			if err := store.SetSkipPrompts(Repository(fmt.Sprint("/", i)), true); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if records, err := store.All(); err != nil || len(records) != 8 {
		t.Errorf("got %d records, %v", len(records), err)
	}
}

func TestABrokenFileGivesNoConsent(t *testing.T) {
	store := Store{config.Home(t.TempDir())}
	must(t, os.WriteFile(store.Home.Path(FileName), []byte(`{"repositories": [{"repository": "/api", "skipPrompts": "yes"}`), 0o600))
	if record, err := store.Get("/api"); err == nil || record.SkipPrompts != Unasked {
		t.Errorf("got %+v, %v", record, err)
	}
}
