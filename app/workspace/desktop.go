package workspace

import (
	"context"
	"os/exec"
	"strings"
	"time"
	"unicode/utf8"

	"ggboss/config"
)

const toolTime = 2 * time.Second

// helper is a desktop's program, and the variable that must be set for it to work.
type helper struct {
	needs string
	argv  []string
}

// localTool returns the first tool that would work, or nil. Over ssh, the desktop is not the user's.
func localTool(env config.Environment, tools ...helper) []string {
	for _, t := range tools {
		if path, err := env.LookPath(t.argv[0], "/"); err == nil && env.Get(t.needs) != "" && env.Get("SSH_CONNECTION") == "" {
			return append([]string{path}, t.argv[1:]...)
		}
	}
	return nil
}

func runTool(ctx context.Context, env config.Environment, argv []string, input string) (ok bool) {
	ctx, cancel := context.WithTimeout(ctx, toolTime)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env, cmd.Stdin = env, strings.NewReader(input)
	return cmd.Run() == nil
}

// Copy implements command.View. OSC 52 reaches the user's own machine even over
// ssh; a local tool is used too, since some terminals ignore it.
func (w *Workspace) Copy(text string) {
	w.canvas.SetClipboard([]byte(text))
	count := utf8.RuneCountInString(text)
	w.tell("Copied %d characters by OSC 52.", count)
	argv := localTool(w.call.Env,
		helper{"WAYLAND_DISPLAY", []string{"wl-copy"}}, helper{"DISPLAY", []string{"xclip", "-selection", "clipboard"}},
		helper{"DISPLAY", []string{"xsel", "--clipboard", "--input"}}, helper{"PATH", []string{"pbcopy"}},
	)
	if argv != nil {
		w.later(func(ctx context.Context) {
			if runTool(ctx, w.call.Env, argv, text) {
				w.locked(func() { w.tell("Copied %d characters to the local clipboard, and by OSC 52.", count) })
			}
		})
	}
}
