package server

import (
	"bytes"
	"context"
	"io"
	"strings"
	"sync"
	"time"

	"ggboss/app/wire"
	"ggboss/config"
	"ggboss/vt"
)

// stallTime is how long a client that does not read may hold up a line of progress.
const stallTime = 5 * time.Second

// script is the standard streams of a client that waits for a command.
type script struct {
	conn *wire.Conn
	// asJSON keeps standard output for the one value.
	asJSON bool
	ask    sync.Once
	more   chan struct{}

	mu    sync.Mutex
	input []byte
	ended bool
}

func newScript(conn *wire.Conn, asJSON bool) *script {
	return &script{conn: conn, asJSON: asJSON, more: make(chan struct{}, 1)}
}

func (s *script) print(kind wire.Kind, text string) {
	_ = s.conn.SetWriteDeadline(time.Now().Add(stallTime))
	defer func() { _ = s.conn.SetWriteDeadline(time.Time{}) }() // a workspace may follow on this connection
	if s.conn.Send(kind, []byte(strings.TrimRight(vt.PlainLines(text), "\n")+"\n")) != nil {
		_ = s.conn.Close() // half a frame may have gone
	}
}

func (s *script) progress(text string) { s.print(wire.StderrFrame, text) }

func (s *script) answer(text string) {
	stream := wire.StdoutFrame
	if s.asJSON {
		stream = wire.StderrFrame
	}
	s.print(stream, text+"\n")
}

// receive collects input, and returns when the client has gone.
func (s *script) receive() {
	for {
		_, payload, err := s.conn.Receive()
		s.mu.Lock()
		if s.ended = s.ended || len(payload) == 0 || len(s.input) > config.MaxFile; !s.ended {
			s.input = append(s.input, payload...)
		}
		s.mu.Unlock()
		select {
		case s.more <- struct{}{}:
		default:
		}
		if err != nil {
			return
		}
	}
}

func (s *script) readLine(ctx context.Context) (string, error) {
	s.ask.Do(func() { _ = s.conn.Send(wire.WantInputFrame, nil) }) // a broken connection ends the input
	for {
		s.mu.Lock()
		line, rest, whole := bytes.Cut(s.input, []byte("\n"))
		ended := s.ended
		if whole || ended {
			s.input = rest
		}
		s.mu.Unlock()
		switch {
		case whole || ended && len(line) > 0:
			return strings.TrimPrefix(strings.TrimSuffix(string(line), "\r"), "\ufeff"), nil
		case ended:
			return "", io.EOF
		}
		select {
		case <-s.more:
		case <-ctx.Done():
			return "", context.Cause(ctx)
		}
	}
}
