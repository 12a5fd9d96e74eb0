// Package workspace is one client's screen. All of its state is under one lock,
// which the goroutine that reads keys and the one that draws take in turn; neither
// writes to the client while holding it, so a stalled client stalls only itself.
package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"sync"
	"time"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/app/command"
	"ggboss/app/sound"
	"ggboss/app/wire"
	"ggboss/panes"
	"ggboss/panes/chat"
	"ggboss/panes/dialog"
	"ggboss/panes/paint"
	"ggboss/panes/roster"
	"ggboss/vt"
	"ggboss/vt/pty"
)

// frameRest is the least time between frames, unless a key asks for one.
const frameRest = 16 * time.Millisecond

// Workspace is one client's screen. It is the commands' View.
type Workspace struct {
	shared *Shared
	viewer *viewer
	client Client
	// call is the pattern for the commands given here.
	call  command.Call
	depth vt.Depth
	// wake asks for a frame. pressed says that a key has been, so the next is urgent.
	wake, pressed chan struct{}
	jobs          chan func(context.Context)
	end           context.CancelCauseFunc

	mu       sync.Mutex
	remote   *remote
	app      *tview.Application
	canvas   *paint.Canvas
	settings *command.Preferences
	theme    paint.Theme
	team     agents.Team
	waiting  []attention.Item
	view     panes.View
	previous agents.Name
	// members are the panes that there are, and layout is where they go.
	members panes.Team
	layout  panes.Layout
	tabs    []tabLabel // of the status line, as drawn
	tools   map[agents.Name]tool
	works   map[agents.Name]roster.Work
	// isLight is set once the terminal has said that its background is.
	isLight    bool
	rows       []roster.Row // of the roster, as drawn
	taskCounts string
	taskRows   []paint.Line
	bodies     map[agents.Name]*body
	// dirty is set when the chrome must be drawn again. Output in a pane does not set it.
	dirty bool
	outer outer

	editors map[agents.Name]*chat.Editor
	// editing is the launch of the last editor pane that was given the focus.
	editing    agents.LaunchID
	scope      agents.Name
	dialog     dialog.Dialog
	radio      sound.Status // as last shown
	notice     notice
	input      input
	closing    bool
	remembered memory
	// runDrafts are those of chats that have not been drawn yet.
	runDrafts map[agents.Name]string
	drafts    dialog.Drafts
}

// leaving is why a workspace ends.
type leaving struct {
	suspend bool
	then    []string
}

func (leaving) Error() string { return "detached" }

// Run shows the workspace on a connection until it is left, and returns the client's last reply.
func Run(ctx context.Context, shared *Shared, client Client, call command.Call) wire.Reply {
	if call.FromPane() { // whatever can type into that pane could answer this team's prompts
		return command.Render(nil, agents.Refuse("a workspace does not open inside a pane; run ggboss attach --team %s in another terminal", call.Place.Name), false)
	}
	stopping := ctx
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	w := newWorkspace(shared, client.Size, call)
	w.client, w.end = client, end
	if err := w.open(*call.Attach); err != nil {
		return command.Render(nil, err, false)
	}
	if client.Terminal != nil && w.receive() { // its first frame says that the terminal is raw
		go w.guarded(w.readTerminal)
	}
	go w.guarded(w.readFrames)
	go w.guarded(func() { w.work(stopping, ctx) })
	w.guarded(func() { w.pump(ctx) })
	if restoring := w.close(); !errors.Is(context.Cause(ctx), errClientGone) { // that one has restored its own terminal
		client.stopWritesAt(time.Now().Add(time.Second))
		_ = client.write(restoring)
	}

	left, detached := errors.AsType[leaving](context.Cause(ctx))
	switch name := call.Place.Name; {
	case stopping.Err() != nil:
		return wire.Reply{Stdout: fmt.Sprintf("The team %s has stopped.\n", name)}
	case !detached:
		return command.Render(nil, context.Cause(ctx), false)
	case left.suspend:
		return wire.Reply{Suspend: true}
	case left.then != nil:
		return wire.Reply{Then: left.then}
	}
	return wire.Reply{Stdout: farewell(shared.team.State(), call.Place.Name)}
}

func newWorkspace(shared *Shared, size vt.Size, call command.Call) *Workspace {
	call.Workspace, call.Attach, call.Script, call.ID, call.Again = true, nil, nil, "", false
	return &Workspace{
		shared: shared, call: call, runDrafts: map[agents.Name]string{}, drafts: dialog.Drafts{}, depth: paint.ColorDepth(call.Env),
		wake: make(chan struct{}, 1), pressed: make(chan struct{}, 1), jobs: make(chan func(context.Context), 64),
		remote: &remote{size: size.Clamped(), drained: make(chan struct{})}, bodies: map[agents.Name]*body{}, tools: map[agents.Name]tool{},
	}
}

func farewell(team agents.Team, name string) string {
	running, flag := 0, ""
	for _, agent := range team.Agents {
		if !agent.State.Ended() {
			running++
		}
	}
	if name != "main" {
		flag = " --team " + name
	}
	return fmt.Sprintf("Detached. Agents still running: %d. Return with ggboss attach%s; stop them with ggboss down %s.\n", running, flag, name)
}

// guarded makes a panic end this workspace and nothing else.
func (w *Workspace) guarded(work func()) {
	defer func() {
		if value := recover(); value != nil {
			w.shared.log.Error("panic", "in", "a workspace", "value", value, "stack", string(debug.Stack()))
			w.end(errors.New("a fault in ggboss closed this window; the team runs on; see debug.log"))
		}
	}()
	work()
}

// locked runs a change, and asks for a frame if the chrome is out of date.
func (w *Workspace) locked(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closing {
		return
	}
	if change(); w.dirty {
		pty.Nudge(w.wake)
	}
}

func (w *Workspace) open(attachment command.Attachment) error {
	screen, err := paint.NewScreen(w.remote, w.remote.size)
	if err != nil {
		return err
	}
	w.canvas = paint.NewCanvas(screen, w.depth)
	w.canvas.Reset(w.remote.size)
	// The application is never Run: its loop would redraw after every key.
	w.app = tview.NewApplication().SetScreen(w.canvas).SetRoot(tview.NewBox().SetDrawFunc(w.drawChrome), true)
	screen.EnablePaste()
	screen.EnableFocus()
	screen.EnableMouse(tcell.MouseButtonEvents | tcell.MouseDragEvents)
	// tcell also asks for Windows Terminal's own key encoding, which keymap does not read. Under
	// kitty's, a key's place on the keyboard is asked for too, so that Ctrl+C is that in any layout.
	w.remote.output = append(w.remote.output, "\x1b[?9001l\x1b[=5u"+vt.PaletteQuery...)

	var left memory
	w.viewer, left = w.shared.join(w.call.Env)
	w.view, w.scope = left.View, left.Scope
	maps.Copy(w.runDrafts, left.RunDrafts)
	maps.Copy(w.drafts, left.DialogDrafts)
	if left.HasDialog { // or the keys that were meant for it would reach an agent
		w.dialog = dialog.NewPage("ggboss has restarted", "The dialog that you had open was closed. Your agents have worked on.")
	}
	w.editors = map[agents.Name]*chat.Editor{agents.BossName: chat.NewEditor(left.Draft, "Tell the boss what you want, or type /", slashCommands())}
	if attachment != (command.Attachment{}) {
		w.view.Focus, w.view.Zoom = cmp.Or(attachment.Focus, w.view.Focus), attachment.Zoom
	}
	w.restoreTools()
	w.arrange()
	w.welcome(left.at)
	return nil
}

// close lets go of everything, and returns the bytes that restore the terminal.
func (w *Workspace) close() []byte {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closing = true
	for _, b := range w.bodies {
		b.close()
	}
	left := w.memory()
	left.at, left.HasDialog = time.Now(), false
	w.shared.leave(w.viewer, left)
	w.remote.output = append(w.remote.output, "\x1b[0 q"...)
	w.app.Stop()
	return w.remote.output
}

func (w *Workspace) memory() memory {
	now := memory{View: w.view, Draft: w.editors[agents.BossName].GetText(), Scope: w.scope, HasDialog: w.dialog != nil || w.view.Focus == diffPane}
	now.RunDrafts, now.DialogDrafts = maps.Clone(w.runDrafts), maps.Clone(w.drafts)
	for name, editor := range w.editors {
		if text := editor.GetText(); name != agents.BossName && text != "" {
			now.RunDrafts[name] = text
		}
	}
	return now
}

func (w *Workspace) resize(size vt.Size) {
	if size != w.remote.size {
		w.remote.size = size
		w.Redraw()
	}
}

// work runs this client's slower commands in the order that they were given. One
// that has begun is finished even if the client leaves.
func (w *Workspace) work(stopping, attached context.Context) {
	for {
		select {
		case job := <-w.jobs:
			job(stopping)
		case <-attached.Done():
			if len(w.jobs) == 0 {
				return
			}
		}
	}
}

// pump draws at once when something changes, and then rests. It keeps no timer
// but the clock's, once a minute.
func (w *Workspace) pump(ctx context.Context) {
	due, rest := time.NewTimer(0), time.NewTimer(0)
	_, teamChanged := w.shared.team.Watch()
	var frame []byte
	var drawn time.Time
	for urgent := 0; ; urgent = max(urgent-1, 0) {
		chrome := true
		select {
		case <-ctx.Done():
			return
		case <-w.wake:
			chrome = false
		case <-due.C:
		case <-teamChanged:
		case <-w.viewer.stale:
		}
		if wait := frameRest - time.Since(drawn); wait > 0 && urgent == 0 && len(w.pressed) == 0 {
			rest.Reset(wait)
			select {
			case <-rest.C:
			case <-w.pressed:
				urgent = echoFrames
			}
		}
		select {
		case <-w.pressed:
			urgent = echoFrames
		default:
		}
		if chrome {
			_, teamChanged = w.shared.team.Watch()
		}
		var next time.Duration
		if frame, next = w.frame(frame[:0], chrome); next > 0 {
			due.Reset(next)
		}
		if drawn = time.Now(); len(frame) > 0 && w.client.write(frame) != nil {
			w.end(errClientGone)
		}
	}
}

// echoFrames is how many frames after a key skip their rest. The echo may not be in the first.
const echoFrames = 3

// outer is what the client's terminal has last been told.
type outer struct {
	title  string
	motion bool
	// focused is the pane that has been told that it has the focus.
	focused *body
	blurred bool
}
