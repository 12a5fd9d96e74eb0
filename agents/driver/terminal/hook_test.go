package terminal

import (
	"strings"
	"testing"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/driver/drivertest"
	"ggboss/config"
)

// FuzzHooks holds that any run of payloads gives turns that begin and end in turn, and receipts only for ids that it quotes.
func FuzzHooks(f *testing.F) {
	for _, names := range []string{"UserPromptSubmit PreToolUse PermissionRequest PostToolUse Stop UserPromptSubmit", "BeforeAgent BeforeTool AfterTool AfterAgent BeforeTool", "Stop StopFailure PostToolUseFailure PreToolUse"} {
		seed := ""
		for name := range strings.FieldsSeq(names) {
			seed += `{"hook_event_name":"` + name + `","session_id":"s","tool_name":"Bash","tool_input":{"command":"ls"},"error":"limit reached, resets 2pm","prompt":"[gang:a#0123456789ab]"}` + "\n"
		}
		f.Add(seed)
	}
	collars, err := collar.Set{Home: config.Home(f.TempDir())}.All()
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, payloads string) {
		for _, c := range collars {
			var events []agents.Event
			p := &Pane{collar: c, host: drivertest.StrictHost(t, &events)}
			for payload := range strings.Lines(payloads) {
				if hook, wanted := c.Read([]byte(payload)); wanted {
					hook.Conversation.Transcript = "" // it would name a file of this machine
					p.hear(hook)
				}
			}
			open := false
			for _, e := range events {
				if e.Type == agents.TurnStarted && open || (e.Type == agents.TurnEnded || e.Type == agents.ToolStarted) && !open ||
					!strings.Contains(payloads, string(e.ID)) && !strings.Contains(payloads, `\`) {
					t.Fatalf("%s: the events are %+v", c.Name, events)
				}
				open = e.Type == agents.TurnStarted || open && e.Type != agents.TurnEnded
			}
		}
	})
}
