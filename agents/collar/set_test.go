package collar

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ggboss/agents"
	"ggboss/config"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %+v, want %+v", what, got, want)
	}
}

func write(t testing.TB, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o700))
}

// userSet has a user's collars, given as names and texts in turn.
func userSet(t testing.TB, pairs ...string) Set {
	t.Helper()
	set := Set{Home: config.Home(t.TempDir())}
	for pair := range slices.Chunk(pairs, 2) {
		write(t, set.Path(pair[0]), pair[1])
	}
	return set
}

func get(t testing.TB, set Set, name string) *Collar {
	t.Helper()
	c, err := set.Get(name)
	must(t, err)
	return c
}

// withPrograms is an environment with those commands installed, and a home of its own.
func withPrograms(t testing.TB, names ...string) config.Environment {
	t.Helper()
	dir := t.TempDir()
	for _, name := range names {
		write(t, filepath.Join(dir, "bin", name), "#!/bin/sh\n")
	}
	return config.Environment{"PATH=" + filepath.Join(dir, "bin"), "HOME=" + filepath.Join(dir, "home")}
}

func names(collars []*Collar) string {
	var all []string
	for _, c := range collars {
		all = append(all, c.Name)
	}
	return strings.Join(all, " ")
}

func TestEveryBuiltInLoads(t *testing.T) {
	all, err := userSet(t).All()
	must(t, err)
	equal(t, "the first three", names(all[:3]), "claude codex gemini")
	for _, c := range all {
		equal(t, c.Name+" is built in", BuiltIn(c.Name) && c.Source == "", true)
		equal(t, c.Name+" confirms a message", c.Hears(Prompted) && c.Hears(Stopped) && c.Pane.Composer.Known(), !c.Untried)
	}
	equal(t, "the untried", names(slices.DeleteFunc(all, func(c *Collar) bool { return !c.Untried })), "cursor ggcoder")
}

func TestAUsersFileIsLaidOverTheBuiltIn(t *testing.T) {
	set := userSet(t, "claude", "program = \"wrapper\"\nlimit = ''\n[env]\nA = \"1\"\n[pane]\nyolo = [\"--go\"]\n[pane.keys]\nclear = \"x\"\n")
	c, plain := get(t, set, "claude-code"), get(t, userSet(t), "claude")
	equal(t, "the source", c.Source, set.Path("claude"))
	equal(t, "the program", c.Program, "wrapper")
	equal(t, "a list", strings.Join(c.Pane.Yolo, " "), "--go")
	equal(t, "a table's keys", c.Pane.Keys.Clear+c.Pane.Keys.Compact, "x/compact")
	equal(t, "what was left alone", slices.Equal(c.Pane.Args, plain.Pane.Args), true)
	equal(t, "an undone pattern matches", c.Limit.Matches("usage limit"), false)
	equal(t, "the built-in pattern matches", plain.Limit.Matches("usage limit"), true)
}

func TestABaseLendsAllButItsNames(t *testing.T) {
	set := userSet(t, "one", "base = \"claude\"\nneeds = [\"KEY\"]\nenv = { A = \"1\" }\n", "two", "base = \"one\"\nenv = { B = \"2\" }\n")
	c := get(t, set, "two")
	equal(t, "the program", c.Program, "claude")
	equal(t, "the environment", c.Env["A"]+c.Env["B"], "12")
	equal(t, "it has its base's names", len(c.Aliases) > 0 || c.Models.Family.Matches("opus"), false)
	env := withPrograms(t, "claude")
	equal(t, "installed with no key", names(set.Installed(env)), "claude")
	equal(t, "installed", names(set.Installed(env.With("KEY", "k"))), "claude one two")
}

func TestHowATableIsSpelledDoesNotMatter(t *testing.T) {
	for _, text := range []string{
		"files = { a = 'b' }\nenv = {}\nhooks = { events = { Own = { means = 'stop' } } }\nheadless = { env = { A = 'b' } }\npane = { screens = [{ match = 'x', state = 'idle' }] }",
		"[files]\na = 'b'\n[hooks.events.Own]\nmeans = 'stop'\n[headless.env]\nA = 'b'\n[[pane.screens]]\nmatch = 'x'\nstate = 'idle'",
	} {
		c, plain := get(t, userSet(t, "gemini", text), "gemini"), get(t, userSet(t), "gemini")
		equal(t, "the files", len(c.Files), len(plain.Files)+1)
		equal(t, "the variables", len(c.Env)+len(c.Headless.Env), len(plain.Env)+len(plain.Headless.Env)+1)
		equal(t, "the hooks", len(c.Hooks.Events), len(plain.Hooks.Events)+1)
		equal(t, "the composer is kept", c.Pane.Composer.Known(), true)
		equal(t, "the screens are replaced", len(c.Pane.Screens) == 1 && c.Pane.Screens[0].Says == "", true)
	}
}

func TestUntriedCollarsAreChosenLast(t *testing.T) {
	equal(t, "installed", names(userSet(t).Installed(withPrograms(t, "cursor-agent", "qwen", "codex"))), "codex qwen cursor")
}

func TestErrorsNameTheFileAndLine(t *testing.T) {
	const head = "program = \"x\"\n"
	const pane = head + "[pane.composer]\nprompt = '>'\n"
	for text, want := range map[string]string{
		"[pane]\n":                   ": name the CLI's command",
		head:                         ": add a [pane] table",
		head + "oops\n":              " line 2: ",
		head + "colour = 1\n":        " line 2: there is no setting colour",
		head + "aliases = 1\n":       " line 2: ",
		head + "limit = '('\n":       " line 2: error parsing regexp",
		head + "base = \"nosuch\"\n": " line 2: base \"nosuch\" is not a collar",
		head + "base = \"mine\"\n":   " line 2: base \"mine\" is not a collar, or leads in a circle",
		head + "[headless]\nprotocol = \"grpc\"\n":                                        " line 3: protocol must be",
		head + "[headless]\nargs = []\n":                                                  " line 2: protocol must be",
		head + "[pane]\nawaits = \"ever\"\n":                                              " line 3: awaits must be",
		head + "[pane.composer]\nabove = '-'\n":                                           " line 2: [pane.composer] needs prompt",
		head + "[pane]\nscreens = [{ match = 'a' }]\n":                                    " line 2: [pane.composer] needs prompt",
		head + "[pane]\ntitles = [{ match = 'a' }]\n":                                     " line 3: each of titles needs",
		pane + "caret = \"beam\"\n":                                                       " line 4: caret must be",
		pane + "[[pane.screens]]\nstate = \"idle\"\n":                                     " line 4: each of screens needs",
		pane + "[hooks]\nwiring = \"mine\"\n":                                             " line 5: wiring must be",
		pane + "[hooks.events]\nA = { means = \"b\" }":                                    " line 5: means must be",
		pane + "[hooks.events.A]\ntext = \"b\"\n":                                         " line 4: means must be",
		pane + "[home]\nfolder = \".x\"\n":                                                " line 4: [home] needs",
		pane + "[files]\n\"../x\" = \"\"\n":                                               " line 5: a file's name must be relative",
		head + "[pane]\n[home]\nvariable = \"X\"\nsettings = \"../../s.json\"\n":          " line 5: settings must be",
		head + "[pane]\n[home]\nvariable = \"X\"\nsettings = \"s\"\nfolder = \"../..\"\n": " line 6: folder must be",
	} {
		set := userSet(t, "mine", text)
		if _, err := set.Get("mine"); !errors.Is(err, agents.ErrRefused) || !strings.HasPrefix(err.Error(), set.Path("mine")+want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestABrokenCollarStopsNoOther(t *testing.T) {
	all, err := userSet(t, "codex", "oops", "mine", "base = \"claude\"").All()
	equal(t, "the error names the file", err != nil && strings.Contains(err.Error(), "codex.toml line 1"), true)
	equal(t, "the first", names(all[:2]), "claude gemini")
	equal(t, "the last", all[len(all)-1].Name, "mine")
}

func TestChoose(t *testing.T) {
	set := userSet(t, "broken", "oops")
	for text, want := range map[string]Choice{
		"":                    {},
		"codex":               {Collar: "codex"},
		"claude-code:opus":    {"claude", "opus", ""},
		"sonnet@high":         {"claude", "sonnet", "high"},
		"gpt-6":               {"codex", "gpt-6", ""},
		"flash":               {"gemini", "flash", ""},
		"codex:llama3:8b@low": {"codex", "llama3:8b", "low"},
		"cursor:gpt-6":        {"cursor", "gpt-6", ""},
		"codex:codx":          {"codex", "codx", ""},
		"cursor2":             {Model: "cursor2"},
		"unheard-of":          {Model: "unheard-of"},
	} {
		got, err := set.Choose(text)
		must(t, err)
		equal(t, text, got, want)
		again, err := set.Choose(got.String())
		must(t, err)
		equal(t, text+", written and read", again, want)
	}
	for _, text := range []string{"--yolo", "nosuch:model", "broken", "codx", "Cladue", "geminni", "gemeni@high"} {
		_, err := set.Choose(text)
		equal(t, text+" is refused", errors.Is(err, agents.ErrRefused), true)
	}
}

func TestTheManualsExampleLoadsAndEveryFieldIsExplained(t *testing.T) {
	manual := read(t, "../../docs/collars.md")
	_, example, _ := strings.Cut(manual, "```toml\n")
	example, _, _ = strings.Cut(example, "```")
	c := get(t, userSet(t, "mine", example), "mine")
	equal(t, "the example confirms a message", c.Hears(Prompted) && c.Pane.Composer.Known(), true)
	var explain func(reflect.Type)
	explain = func(kind reflect.Type) {
		switch kind.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			explain(kind.Elem())
		case reflect.Struct:
			for _, field := range reflect.VisibleFields(kind) {
				if key := field.Tag.Get("toml"); key != "" && key != "-" {
					equal(t, key+" is in the manual", regexp.MustCompile("[`.[{ ]"+key+"[]`,.}]").MatchString(manual), true)
					explain(field.Type)
				}
			}
		default:
		}
	}
	explain(reflect.TypeFor[Collar]())
}
