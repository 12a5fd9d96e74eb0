package collar

import (
	"path/filepath"
	"testing"

	"ggboss/agents"
)

func TestReadHooks(t *testing.T) {
	const bash = `"tool_name":"Bash","tool_use_id":"t","tool_input":{"description":"d","command":"make"}`
	const shell = `"tool_name":"run_shell_command","tool_input":{"command":"make"}`
	ran := func(id, name string, result agents.ToolResult, exit int) agents.Tool {
		return agents.Tool{ID: id, Name: name, Subject: "make", Shell: true, Result: result, Exit: exit}
	}
	printed := func(tool agents.Tool, output string) agents.Tool {
		tool.Output = output
		return tool
	}
	set := userSet(t)
	for _, test := range []struct {
		cli, event, fields string
		want               Hook
	}{
		{"claude", "UserPromptSubmit", `"prompt":"a\nb"`, Hook{Means: Prompted, Text: "a\nb"}},
		{"claude", "PreToolUse", bash + `,"agent_id":"a"`, Hook{Means: ToolBegan, Subagent: true, Tool: ran("t", "Bash", "", 0)}},
		{"claude", "PostToolUse", bash, Hook{Means: ToolEnded, Tool: ran("t", "Bash", agents.ToolSucceeded, 0)}},
		{"claude", "PostToolUseFailure", bash + `,"error":"Exit code 2"`, Hook{Means: ToolEnded, Text: "Exit code 2", Tool: ran("t", "Bash", agents.ToolFailed, 2)}},
		{"claude", "Stop", `"last_assistant_message":"done","background_tasks":[{"type":"shell"}]`, Hook{Means: Stopped, Text: "done", Resting: true}},
		{"claude", "Stop", `"background_tasks":[{"type":"shell"},{"type":"subagent"}]`, Hook{Means: Stopped}},
		{"claude", "StopFailure", `"last_assistant_message":"API Error"`, Hook{Means: TurnFailed, Text: "API Error"}},
		{"codex", "PostToolUse", bash + `,"tool_response":"x"`, Hook{Means: ToolEnded, Text: "x", Tool: printed(ran("t", "Bash", agents.ToolFinished, 0), "x")}},
		{"codex", "PermissionRequest", bash, Hook{Means: Asked, Tool: ran("t", "Bash", "", 0)}},
		{"codex", "PostModelRequest", `"error":"429"`, Hook{Means: RequestEnded, Text: "429"}},
		{"codex", "Stop", `"last_assistant_message":"all done"`, Hook{Means: Stopped, Text: "all done"}},
		{"gemini", "BeforeAgent", `"prompt":"hi"`, Hook{Means: Prompted, Text: "hi"}},
		{"gemini", "Notification", `"details":{"type":"edit","filePath":"/a"}`, Hook{Means: Asked, Tool: agents.Tool{Subject: "/a"}}},
		{
			"gemini", "AfterTool", shell + `,"tool_response":{"llmContent":"Output: x\nExit Code: 3"}`,
			Hook{Means: ToolEnded, Text: `{"llmContent":"Output: x\nExit Code: 3"}`, Tool: printed(ran("", "run_shell_command", agents.ToolFailed, 3), "x")},
		},
		{"gemini", "AfterAgent", `"prompt_response":"twothree three "`, Hook{Means: Stopped}},
		{"gemini", "AfterAgent", `"prompt_response":"[no response text]"`, Hook{Means: TurnFailed}},
	} {
		got, wanted := get(t, set, test.cli).Read([]byte(`{"session_id":"s","transcript_path":"/t","hook_event_name":"` + test.event + `",` + test.fields + `}`))
		test.want.Name, test.want.Conversation = test.event, agents.Conversation{ID: "s", Transcript: "/t"}
		equal(t, test.cli+" "+test.event, got, test.want)
		equal(t, "wanted", wanted, true)
	}
	for _, payload := range []string{"", "not json", "[]", `{"hook_event_name":7}`, `{"hook_event_name":"SubagentStop"}`} {
		_, wanted := get(t, set, "claude").Read([]byte(payload))
		equal(t, payload+" is wanted", wanted, false)
	}
}

func TestATranscriptIsReadFromWhereTheTurnBegan(t *testing.T) {
	const earlier = `{"type":"gemini","content":"old","tokens":{"input":5}}` + "\n"
	path, transcript := filepath.Join(t.TempDir(), "t.jsonl"), get(t, userSet(t), "gemini").Transcript
	write(t, path, earlier+`{"type":"user","content":"question"}`+"\n")
	equal(t, "the reply of a turn with none", transcript.Read(path, int64(len(earlier))).Reply, "")
	write(t, path, earlier+`{"type":"gemini","content":"new","tokens":{"input":9}}`+"\n"+`{"type":"gem`)
	record := transcript.Read(path, int64(len(earlier)))
	equal(t, "the reply", record.Reply, "new")
	equal(t, "the usage", record.Usage, agents.Usage{Tokens: 9, Window: 1 << 20})
}
