package client

import (
	"os"
	"slices"
	"sync"

	"ggboss/app/wire"
	"ggboss/config"
)

// input is a script's standard input. It keeps what it has read, since a server that takes over asks for it from the start.
type input struct {
	reader sync.Once

	mu   sync.Mutex
	conn *wire.Conn
	// chunks end with an empty one, once the input has ended.
	chunks [][]byte
}

// sendTo gives a connection all the input so far, and the rest as it comes.
func (in *input) sendTo(conn *wire.Conn) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.conn = conn
	for _, chunk := range in.chunks {
		_ = conn.Send(wire.InputFrame, chunk) // a broken connection shows to its reader
	}
	in.reader.Do(func() { go in.read() })
}

func (in *input) read() {
	buffer := make([]byte, 64<<10)
	for size := 0; size <= config.MaxFile; {
		n, _ := os.Stdin.Read(buffer) // any failure is the end
		if n == 0 {
			break
		}
		size += n
		in.add(slices.Clone(buffer[:n]))
	}
	in.add(nil)
}

func (in *input) add(chunk []byte) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.chunks = append(in.chunks, chunk)
	_ = in.conn.Send(wire.InputFrame, chunk) // a broken connection shows to its reader
}
