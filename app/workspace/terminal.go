package workspace

import (
	"io"

	"github.com/gdamore/tcell/v2"

	"ggboss/vt"
)

// remote is a client's terminal, as tcell sees it. What tcell writes is collected
// for the next frame. It reads nothing, since keymap does the reading.
type remote struct {
	size    vt.Size
	output  []byte
	drained chan struct{}
}

func (r *remote) Start() error        { return nil }
func (r *remote) Stop() error         { return nil }
func (r *remote) Close() error        { return nil }
func (r *remote) NotifyResize(func()) {}

func (r *remote) Drain() error {
	close(r.drained)
	return nil
}

func (r *remote) Read([]byte) (int, error) {
	<-r.drained
	return 0, io.EOF
}

func (r *remote) Write(p []byte) (int, error) {
	r.output = append(r.output, p...)
	return len(p), nil
}

func (r *remote) WindowSize() (tcell.WindowSize, error) {
	return tcell.WindowSize{Width: r.size.Cols, Height: r.size.Rows}, nil
}
