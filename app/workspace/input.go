package workspace

import (
	"context"
	"errors"
	"strings"
	"time"

	"ggboss/app/command"
	"ggboss/app/command/table"
	"ggboss/keymap"
	"ggboss/panes/inbox"
	"ggboss/vt/pty"
)

// input is what is half typed.
type input struct {
	tokenizer keymap.Tokenizer
	// reads counts chunks, so that a timer knows whether more has come.
	reads    int
	prefixed bool
	hasTyped bool
	cancelAt time.Time
	drag     drag
	// repeatsUntil is how long a resize needs no prefix.
	repeatsUntil time.Time
	// held is what has been typed for a pane that is still starting.
	isHeld bool
	held   []keymap.Event
}

func (w *Workspace) feed(data []byte) {
	in := &w.input
	in.reads++
	for _, event := range in.tokenizer.Feed(data) {
		if w.closing {
			return
		}
		w.handle(event)
	}
	if patience, reads := in.tokenizer.Patience(), in.reads; patience > 0 {
		time.AfterFunc(patience, func() {
			w.guarded(func() { w.locked(func() { w.flush(reads) }) })
		})
	}
}

func (w *Workspace) flush(reads int) {
	if w.input.reads == reads {
		for _, event := range w.input.tokenizer.Flush() {
			w.handle(event)
		}
	}
}

func (w *Workspace) handle(event keymap.Event) {
	if w.input.isHeld {
		w.input.held = append(w.input.held, event)
		return
	}
	switch e := event.(type) {
	case keymap.Reply:
		if palette := w.shared.learnColor(string(e)); strings.HasPrefix(string(e), "11;") && w.isLight == palette.IsDark() {
			w.isLight, w.dirty = !w.isLight, true
		}
		return
	case keymap.Focus:
		w.outer.blurred = !bool(e)
		w.tellFocus()
		return
	case keymap.Mouse:
		w.mouse(e)
		return
	case keymap.Paste:
		if e.TooLong {
			w.tell("The paste is over the limit of %d MiB, so none of it was taken.", keymap.MaxPaste>>20)
			return
		}
	}
	w.input.hasTyped = true
	w.shared.typedIn(w.viewer)
	pty.Nudge(w.pressed)
	if !w.notice.until.IsZero() {
		w.notice, w.dirty = notice{}, true
	}
	if key, isKey := event.(keymap.Key); !isKey || !w.bound(key) {
		w.deliver(event)
	}
}

// bound runs the key's binding, and reports whether the key is used up.
func (w *Workspace) bound(key keymap.Key) bool {
	keys, reader := w.settings.Keys, w.focused().reader
	if w.input.prefixed {
		w.input.prefixed, w.dirty = false, true
		line, bound := keys.Lookup(keymap.AfterPrefix, key)
		switch {
		case key == keys.Prefix:
			return false
		case bound:
			w.dialog = nil
			w.run(line)
		case key != keymap.Key{Code: keymap.Escape}:
			w.tell("%s %s is not bound; %s shows the keys.", keys.Prefix, key, w.chord("help"))
		}
		return true
	}
	if key == keys.Prefix {
		w.input.prefixed, w.dirty = true, true
		return true
	}
	if line, _ := keys.Lookup(keymap.AfterPrefix, key); strings.HasPrefix(line, "pane resize") && time.Now().Before(w.input.repeatsUntil) {
		w.run(line)
		return true
	}
	w.input.repeatsUntil = time.Time{}
	places := []keymap.Place{keymap.Anywhere}
	_, inInbox := w.dialog.(*inbox.Inbox)
	switch {
	case inInbox:
		places = append(places, keymap.InInbox)
	case w.dialog != nil:
	case w.focused().tool != nil:
		places = append(places, w.focused().tool.Place())
	case reader != nil && reader.Keyed:
		places = append(places, keymap.InScroll)
	case hasEditor(w.team.Agent(w.view.Focus)):
		places = append(places, keymap.InBoss)
	}
	for _, place := range places {
		if line, bound := keys.Lookup(place, key); bound {
			w.run(line)
			return true
		}
	}
	return w.dialog == nil && reader != nil && reader.Keyed
}

// deliver gives input to whatever has the focus.
func (w *Workspace) deliver(event keymap.Event) {
	b := w.focused()
	switch {
	case w.dialog != nil:
		w.inDialog(event)
	case hasEditor(w.team.Agent(b.name)):
		w.editorOf(b).Edit(event)
		w.input.cancelAt, w.dirty = time.Time{}, true
	case b.pane != nil:
		if b.reader != nil { // typing returns to the live screen
			b.reader, w.dirty = nil, true
		}
		w.typeInto(b, event)
	case b.feed != nil:
		w.tell("%s is headless, and takes no keys. %s interrupts it, and %s scrolls.", b.name, w.chord("open interrupt"), w.chord("scroll start"))
	}
}

func (w *Workspace) inDialog(event keymap.Event) {
	done, then := w.dialog.Handle(event)
	if l, _ := w.dialog.(layered); done {
		w.dialog = l.under
	}
	w.dirty = true
	if then != nil {
		then()
		w.arrange()
	}
}

func (w *Workspace) typeInto(b *body, event keymap.Event) {
	var data []byte
	switch e := event.(type) {
	case keymap.Key:
		data = e.Encode(b.pane.InputModes())
	case keymap.Paste:
		data = e.Encode(b.pane.InputModes())
	case keymap.Unknown:
		data = []byte(e)
	}
	b.inputAt, b.selected = time.Now(), selection{}
	if err := b.pane.Type(data); errors.Is(err, pty.ErrClosed) {
		w.tell("%s has ended. %s starts it again, and %s closes its pane.", b.name, w.chord("resume ."), w.chord("open drop"))
	} else {
		w.complain(err)
	}
}

// run runs a command line. One that changes the view runs at once; any other
// joins this client's queue.
func (w *Workspace) run(line string) {
	invocation, err := table.All().ParseLine(line)
	if w.complain(err); err == nil {
		w.invoke(invocation, nil)
	}
}

// runArgv is run for a command that a dialog has put together. then, if set,
// follows its success.
func (w *Workspace) runArgv(then func(), argv ...string) {
	invocation, err := table.All().Parse(argv, command.Slash|command.Key)
	if w.complain(err); err == nil {
		w.invoke(invocation, then)
	}
}

// callHere is the call for a command that is about the pane in view.
func (w *Workspace) callHere() command.Call {
	call := w.call
	if agent := w.agentInView(); agent != nil {
		call.Focus = agent.Name
	}
	call.Scope = w.scope
	return call
}

func (w *Workspace) invoke(invocation *command.Invocation, then func()) {
	if s := w.landedBy(invocation); w.hasUnsent(s) {
		w.askAboutUnsent(s, func() { w.perform(invocation, then) }, then)
		return
	}
	w.perform(invocation, then)
}

func (w *Workspace) perform(invocation *command.Invocation, then func()) {
	call := w.callHere()
	finish := func(result command.Result, err error) {
		if err != nil {
			w.say(invocation.Name, err.Error(), true)
		} else if result != nil {
			w.say(invocation.Name, result.Text(), false)
		}
		if w.arrange(); err == nil && then != nil {
			then()
		} else if call.Then != "" {
			w.run(call.Then)
		}
	}
	if invocation.Needs == command.Screen {
		call.View = w
		finish(invocation.Do(context.Background(), &call))
		return
	}
	w.later(func(ctx context.Context) {
		result, err := invocation.Do(ctx, &call)
		w.locked(func() { finish(result, err) })
	})
}

// later queues work that must not hold the workspace's lock.
func (w *Workspace) later(job func(context.Context)) {
	select {
	case w.jobs <- job:
	default:
		w.tell("Too many commands are still running; try again in a moment.")
	}
}
