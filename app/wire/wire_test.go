package wire

import (
	"bytes"
	"encoding/binary"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
)

// pipe is a socket whose two directions are plain streams.
type pipe struct {
	Socket
	in  io.Reader
	out bytes.Buffer
}

func (p *pipe) Read(b []byte) (int, error)  { return p.in.Read(b) }
func (p *pipe) Write(b []byte) (int, error) { return p.out.Write(b) }

func header(kind Kind, size uint32) []byte {
	return binary.BigEndian.AppendUint32([]byte{byte(kind)}, size)
}

func TestAHeaderAloneCostsLittleMemory(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, _, err := NewConn(&pipe{in: bytes.NewReader(header(RequestFrame, MaxPayload))}).Receive()
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; err == nil || used > 1<<20 {
		t.Fatalf("it took %d bytes, and gave the error %v", used, err)
	}
}

func TestAFrameOverTheLimitIsRefusedAtItsHeader(t *testing.T) {
	in := io.MultiReader(bytes.NewReader(header(RequestFrame, MaxPayload+1)), iotest.ErrReader(io.ErrNoProgress))
	if _, _, err := NewConn(&pipe{in: in}).Receive(); err == nil || !strings.Contains(err.Error(), "not a ggboss frame") {
		t.Fatal(err)
	}
}

// FuzzFrames holds that the frames of any stream, sent again, are that stream up to its first fault.
func FuzzFrames(f *testing.F) {
	f.Add(append(header(RequestFrame, 2), "{}\x03\x00\x00\x00\x00"...))
	f.Add(append(header(OutputFrame, 140_000), strings.Repeat("0123456", 20_001)...))
	f.Add(header(InputFrame, MaxPayload))
	f.Add([]byte("GET / HTTP/1.1\r\n"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		socket := &pipe{in: iotest.HalfReader(bytes.NewReader(stream))}
		conn := NewConn(socket)
		for kind, payload, err := conn.Receive(); err == nil; kind, payload, err = conn.Receive() {
			if err := conn.Send(kind, payload); err != nil {
				t.Fatal(err)
			}
		}
		rest, same := bytes.CutPrefix(stream, socket.out.Bytes())
		whole := len(rest) >= headerSize && Kind(rest[0]) >= RequestFrame && Kind(rest[0]) <= WantInputFrame &&
			int(binary.BigEndian.Uint32(rest[1:])) <= len(rest)-headerSize
		if !same || whole {
			t.Fatalf("%.100q was read as %.100q", stream, socket.out.Bytes())
		}
		if held := cap(conn.payload); held > 4*len(stream)+128<<10 {
			t.Fatalf("%d bytes are held for a stream of %d", held, len(stream))
		}
	})
}
