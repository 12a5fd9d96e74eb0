// Package wire is what a client and a server say to each other: frames of one
// byte of kind, four of length, and a payload.
package wire

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"ggboss/config"
)

const (
	// Version changes when an older side could misread a newer one.
	Version = 1
	// MaxPayload is the size of the largest frame, in bytes.
	MaxPayload = 256 << 20
	// HookCommand is the Argv of a CLI's hook, with its payload in Stdin.
	HookCommand = "hook"
	// HookTime is how long a hook waits for a server. It is under the timeout that collars give their hooks.
	HookTime = 8 * time.Second
	// RestartCommand is taken from a later version too, since it is how a server catches up.
	RestartCommand = "restart"
	// BridgeCommand is the Argv of a link from another machine, and the role of the process that ssh runs for it.
	BridgeCommand = "bridge"
	// Greeting is a bridge's first line. What a login script prints ahead of it is skipped.
	Greeting = "ggboss bridge"

	headerSize = 5
)

// Release is this binary's version, if the linker has been given one.
var Release string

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
	// Ahead of its reply, a command may print to standard output and error, and ask for
	// standard input. That comes as input frames, and an empty one is its end.
	StdoutFrame
	StderrFrame
	WantInputFrame
)

// The exit codes, beside 0.
const (
	ExitFailed = iota + 1
	ExitUsage
	ExitRefused
	ExitNeedsUser
	ExitUnknown
)

// Size is a terminal's, in cells.
type Size struct {
	Cols int `json:"cols"`
	Rows int `json:"rows"`
}

// Request is a command line with its circumstances.
type Request struct {
	Version int    `json:"version"`
	Release string `json:"release,omitempty"`
	// ID stays the same when the request is sent Again, because a server died under it.
	ID    string `json:"id,omitempty"`
	Again bool   `json:"again,omitempty"`
	// Fired is when a hook began to wait, in Unix milliseconds.
	Fired int64 `json:"fired,omitempty"`
	// Program is the caller's binary.
	Program string             `json:"program,omitempty"`
	Argv    []string           `json:"argv"`
	Dir     string             `json:"dir,omitempty"`
	Env     config.Environment `json:"env,omitempty"`
	// Stdin is nil until the server has asked for it.
	Stdin []byte `json:"stdin"`
	// Tool is set for an MCP tool call.
	Tool bool `json:"tool,omitempty"`
	// Terminal is the size of the caller's terminal, if it has one.
	Terminal Size `json:"terminal,omitzero"`
	// Lends lets the server read and write that terminal itself, which spares each key two trips through the client.
	Lends bool `json:"lends,omitempty"`
}

// Reply is what the client is to print and exit with.
type Reply struct {
	// RunsHere has the client run the command itself.
	RunsHere bool   `json:"runsHere,omitempty"`
	Exit     int    `json:"exit"`
	Stdout   string `json:"stdout,omitempty"`
	Stderr   string `json:"stderr,omitempty"`
	// ReadStdin asks for the request again, with at most this many bytes of standard input.
	ReadStdin int64 `json:"readStdin,omitempty"`
	// Attach says that the connection now carries the terminal.
	Attach bool `json:"attach,omitempty"`
	// Borrows takes up Lends. The client then sends only resizes, the first once the terminal is raw, and an empty input frame to leave.
	Borrows bool `json:"borrows,omitempty"`
	// Suspend asks the client to stop itself, and to attach again when continued.
	Suspend bool `json:"suspend,omitempty"`
	// Then asks the client to give this command line next, and to start a server for it if need be.
	Then []string `json:"then,omitempty"`
	// Closing says that the server is exiting, which closes the connection.
	Closing bool `json:"closing,omitempty"`
}

// Socket is a net.Conn or an *os.File.
type Socket interface {
	io.ReadWriteCloser
	SetReadDeadline(time.Time) error
	SetWriteDeadline(time.Time) error
}

// Conn is a connection. One goroutine may read while others write.
type Conn struct {
	Socket
	reader  *bufio.Reader
	payload []byte
}

// NewConn wraps a socket.
func NewConn(conn Socket) *Conn { return &Conn{Socket: conn, reader: bufio.NewReader(conn)} }

// Send writes one frame, in one piece.
func (c *Conn) Send(kind Kind, payload []byte) error {
	if len(payload) > MaxPayload {
		return fmt.Errorf("%d bytes are over the limit of %d MiB", len(payload), MaxPayload>>20)
	}
	frame := append(make([]byte, 0, headerSize+len(payload)), byte(kind))
	_, err := c.Write(append(binary.BigEndian.AppendUint32(frame, uint32(len(payload))), payload...))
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
	if kind := Kind(header[0]); kind < RequestFrame || kind > WantInputFrame || size > MaxPayload {
		return 0, nil, fmt.Errorf("not a ggboss frame: kind %d, %d bytes", kind, size)
	}
	// The buffer grows as bytes arrive, since a header's claim costs its sender nothing.
	const firstPiece = 64 << 10
	for c.payload = c.payload[:0]; len(c.payload) < int(size); {
		have := len(c.payload)
		piece := min(int(size)-have, max(have, firstPiece))
		c.payload = slices.Grow(c.payload, piece)[:have+piece]
		if _, err := io.ReadFull(c.reader, c.payload[have:]); err != nil {
			return 0, nil, err
		}
	}
	return Kind(header[0]), c.payload, nil
}

// Await reports whether there is something to receive, or an end, within a time.
func (c *Conn) Await(most time.Duration) bool {
	_ = c.SetReadDeadline(time.Now().Add(most))
	defer func() { _ = c.SetReadDeadline(time.Time{}) }()
	_, err := c.reader.Peek(1)
	return !errors.Is(err, os.ErrDeadlineExceeded)
}

// SkipTo reads past a line, unless more than a number of bytes come first.
func (c *Conn) SkipTo(line string, most int) error {
	for most > 0 {
		text, err := c.reader.ReadSlice('\n')
		if most -= len(text); string(text) == line+"\n" {
			return nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
	return errors.New("it printed something else")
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

// TakeUpCommand asks how to run a CLI that was typed in a shell. Its arguments are the caller's process id and the command.
const TakeUpCommand = "take-up"

// Exec is the answer to that, if there is one.
type Exec struct {
	Path string
	Args []string
	Env  config.Environment
}
