package collar

import (
	"io/fs"
	"strings"
	"testing"
)

// FuzzCollar holds that any file either is refused by name or can read any payload and screen.
func FuzzCollar(f *testing.F) {
	paths, _ := fs.Glob(builtin, "builtin/*.toml")
	for _, path := range paths {
		text, _ := builtin.ReadFile(path)
		f.Add(string(text), `{"hook_event_name":"Stop","tool_input":{"command":"ls"},"background_tasks":[{}]}`)
		f.Add(string(text), "───\n> 世\x1b[7m界\n───")
	}
	f.Add("base = 'claude'\npane.composer.prompt = '$'", `{"hook_event_name":"PostToolUseFailure","tool_name":"Bash","error":"Exit code 1"}`)
	f.Add("program = 'x'\nlimit = 1\n[[pane.titles]]", "")
	set := userSet(f)
	f.Fuzz(func(t *testing.T, text, payload string) {
		write(t, set.Path("mine"), text)
		c, err := set.Get("mine")
		if err != nil {
			if !strings.Contains(err.Error(), set.Path("mine")) {
				t.Fatalf("the error names no file: %v", err)
			}
			return
		}
		hook, wanted := c.Read([]byte(payload))
		if wanted && hook.Means == "" {
			t.Fatalf("a hook with no meaning: %+v", hook)
		}
		c.Answer(hook, payload)
		if c.Pane != nil {
			c.Pane.Composer.Find(draw(payload))
			c.Pane.Error.Last(payload)
		}
	})
}
