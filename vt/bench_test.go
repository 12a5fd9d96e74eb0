package vt

import (
	"bytes"
	"fmt"
	"testing"
)

// BenchmarkFeed sets the front layer beside plain vt10x, which keeps no history.
func BenchmarkFeed(b *testing.B) {
	var styled []byte
	for i := range 2000 {
		styled = fmt.Appendf(styled, "\x1b[1;38;5;%dmabcdef\x1b[0m %s", i%256, "\r\n"[:2*(i%11/10)])
	}
	size := Size{200, 50}
	for _, load := range []struct {
		name   string
		stream []byte
	}{
		{"plain", bytes.Repeat([]byte("abcdef ghijkl mnopqr stuvwx yz0123 456789 abcdef ghijkl mnopqr stuvwx yz0123\r\n"), 800)},
		{"sgr", styled},
		{"cjk", bytes.Repeat([]byte("世界你 好中文 世界你 好中文 世界你 好中文 世界你 好中文 世界你 好中文 世界你\r\n"), 600)},
		{"claude", readFile(b, "testdata/agent-claude-a-100x30.raw")},
		{"gemini", readFile(b, "testdata/agent-gemini-a-100x30.raw")},
	} {
		b.Run(load.name+"/ggboss", func(b *testing.B) {
			term := New(size, Options{History: DefaultHistory})
			for b.SetBytes(int64(len(load.stream))); b.Loop(); {
				term.Feed(load.stream)
			}
		})
		b.Run(load.name+"/vt10x", func(b *testing.B) {
			plain := newGrid(size)
			for b.SetBytes(int64(len(load.stream))); b.Loop(); {
				_, _ = plain.term.Write(load.stream)
			}
		})
	}
}
