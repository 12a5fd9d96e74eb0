package workspace

import (
	"encoding/json"
	"errors"
	"os"
	"time"

	"ggboss/app/wire"
	"ggboss/vt"
)

var errClientGone = errors.New("the client is gone")

// Client is the far end of a workspace.
type Client struct {
	Conn *wire.Conn
	Size vt.Size
	// Terminal is the client's own, if it could be opened here. Otherwise keys and frames go over Conn.
	Terminal *os.File
}

func (c Client) write(output []byte) error {
	if c.Terminal == nil {
		return c.Conn.Send(wire.OutputFrame, output)
	}
	_, err := c.Terminal.Write(output)
	return err
}

func (c Client) stopWritesAt(at time.Time) {
	_ = c.Conn.SetWriteDeadline(at)
	if c.Terminal != nil {
		_ = c.Terminal.SetWriteDeadline(at)
	}
}

// lose ends the workspace of a client that has gone, and frees a pump that is writing to it.
func (w *Workspace) lose() {
	w.end(errClientGone)
	w.client.stopWritesAt(time.Now())
}

func (w *Workspace) readFrames() {
	for goesOn := true; goesOn; {
		goesOn = w.receive()
	}
}

// receive acts on one frame, and reports whether there may be more.
func (w *Workspace) receive() bool {
	kind, payload, err := w.client.Conn.Receive()
	var size vt.Size
	switch {
	case err != nil, kind == wire.InputFrame && len(payload) == 0:
		w.lose()
		return false
	case kind == wire.InputFrame:
		w.locked(func() { w.feed(payload) })
	case kind == wire.ResizeFrame && json.Unmarshal(payload, &size) == nil && size != (vt.Size{}):
		w.locked(func() { w.resize(size.Clamped()) })
	}
	return true
}

func (w *Workspace) readTerminal() {
	for keys := make([]byte, 64<<10); ; {
		n, err := w.client.Terminal.Read(keys)
		if errors.Is(err, os.ErrClosed) { // the workspace has ended
			return
		} else if err != nil {
			w.lose()
			return
		}
		w.locked(func() { w.feed(keys[:n]) })
	}
}
