// Package wire is what a client and a server say to each other: frames of one
// byte of kind, four of length, and a payload.
package wire

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"slices"

	"ggboss/config"
	"ggboss/vt"
)

const (
	// Version changes when an older side could misread a newer one.
	Version = 1
	// MaxPayload is the size of the largest frame, in bytes.
	MaxPayload = 256 << 20
	// HookCommand is the Argv of a CLI's hook, with its payload in Stdin.
	HookCommand = "hook"

	headerSize = 5
)

// Kind is what a frame holds.
type Kind byte

// The kinds. A connection has one request and one reply. After a reply that says
// Attach, it has input, output and resizes, and then a last reply.
const (
	RequestFrame Kind = iota + 1
	ReplyFrame
	InputFrame
	OutputFrame
	ResizeFrame
)

// Request is a command line with its circumstances.
type Request struct {
	Version int                `json:"version"`
	Argv    []string           `json:"argv"`
	Dir     string             `json:"dir,omitempty"`
	Env     config.Environment `json:"env,omitempty"`
	Stdin   []byte             `json:"stdin,omitempty"`
	// Tool is set for an MCP tool call.
	Tool bool `json:"tool,omitempty"`
	// Terminal is the size of the caller's terminal, if it has one.
	Terminal vt.Size `json:"terminal,omitzero"`
}

// Reply is what the client is to print and exit with.
type Reply struct {
	Exit   int    `json:"exit"`
	Stdout string `json:"stdout,omitempty"`
	Stderr string `json:"stderr,omitempty"`
	// Attach says that the connection now carries the terminal.
	Attach bool `json:"attach,omitempty"`
	// Suspend asks the client to stop itself, and to attach again when continued.
	Suspend bool `json:"suspend,omitempty"`
	// Closing says that the server is exiting, which closes the connection.
	Closing bool `json:"closing,omitempty"`
}

// Conn is a connection. One goroutine may read while others write.
type Conn struct {
	net.Conn
	reader  *bufio.Reader
	payload []byte
}

// NewConn wraps a socket.
func NewConn(conn net.Conn) *Conn { return &Conn{Conn: conn, reader: bufio.NewReader(conn)} }

// Send writes one frame, in one piece.
func (c *Conn) Send(kind Kind, payload []byte) error {
	if len(payload) > MaxPayload {
		return fmt.Errorf("%d bytes are over the limit of %d MiB", len(payload), MaxPayload>>20)
	}
	buffers := net.Buffers{binary.BigEndian.AppendUint32([]byte{byte(kind)}, uint32(len(payload))), payload}
	_, err := buffers.WriteTo(c.Conn)
	return err
}

// SendJSON writes a value as one frame.
func (c *Conn) SendJSON(kind Kind, value any) error {
	payload, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return c.Send(kind, payload)
}

// Receive reads one frame. Its payload is good until the next.
func (c *Conn) Receive() (Kind, []byte, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(c.reader, header[:]); err != nil {
		return 0, nil, err
	}
	size := binary.BigEndian.Uint32(header[1:])
	if kind := Kind(header[0]); kind < RequestFrame || kind > ResizeFrame || size > MaxPayload {
		return 0, nil, fmt.Errorf("not a ggboss frame: kind %d, %d bytes", kind, size)
	}
	c.payload = slices.Grow(c.payload[:0], int(size))[:size]
	_, err := io.ReadFull(c.reader, c.payload)
	return Kind(header[0]), c.payload, err
}

// ReceiveJSON reads a frame of one kind into a value.
func (c *Conn) ReceiveJSON(want Kind, into any) error {
	kind, payload, err := c.Receive()
	if err != nil {
		return err
	}
	if kind != want {
		return fmt.Errorf("got a frame of kind %d, not %d", kind, want)
	}
	return json.Unmarshal(payload, into)
}
