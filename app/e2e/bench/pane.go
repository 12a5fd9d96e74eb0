package main

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strconv"
	"time"

	"golang.org/x/term"
)

// paneRole, as the first argument, makes this binary a pane's program.
const paneRole = "pane"

// An agent's pace: a small write some sixty times a second, for four seconds.
const (
	replayBytes = 100_000
	replayRate  = 25_000 // bytes a second
	replayChunk = 400    // bytes, on average
)

// keyMark answers a key. Neighbours differ, so a repaint is never taken for an echo.
func keyMark(key byte) string { return string('а' + rune(key%26)) }

// agentMark ends a replay.
func agentMark(i int) string { return string('А' + rune(i)) }

// paneMain replays, given a pane's number and a recording. Otherwise it echoes keys.
func paneMain(args []string) error {
	if _, err := term.MakeRaw(int(os.Stdin.Fd())); err != nil {
		return err
	}
	if len(args) != 2 {
		return echoKeys()
	}
	i, err := strconv.Atoi(args[0])
	if err != nil {
		return err
	}
	return replay(i, args[1])
}

func echoKeys() error {
	key := make([]byte, 1)
	for mark := readyMark; ; mark = keyMark(key[0]) {
		if _, err := os.Stdout.WriteString("\r" + mark); err != nil {
			return err
		}
		if _, err := os.Stdin.Read(key); err != nil {
			return err
		}
	}
}

// replay plays a recording in a loop, and then stays until its terminal closes.
func replay(i int, path string) error {
	recording, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if len(recording) == 0 {
		return fmt.Errorf("%s is empty", path)
	}
	closed := make(chan error)
	go func() {
		_, err := io.Copy(io.Discard, os.Stdin) // the answers to the recording's queries
		closed <- err
	}()
	// Each pane has its own rhythm, since writes in step would share their frames.
	random := rand.New(rand.NewPCG(uint64(i), 1))
	began := time.Now()
	for sent := 0; sent < replayBytes; {
		chunk := nextChunk(recording[sent%len(recording):], 1+random.IntN(2*replayChunk))
		sent += len(chunk)
		time.Sleep(time.Until(began.Add(time.Duration(sent) * time.Second / replayRate)))
		if _, err := os.Stdout.Write(chunk); err != nil {
			return err
		}
	}
	if _, err := os.Stdout.WriteString("\x1b[0m\x1b[H" + agentMark(i)); err != nil {
		return err
	}
	return <-closed
}

// nextChunk cuts about size bytes, before an escape sequence and outside any
// synchronized update. An agent does not pause within one, and a multiplexer
// that honours them would be spared most of its frames.
func nextChunk(rest []byte, size int) []byte {
	begin, end := []byte("\x1b[?2026h"), []byte("\x1b[?2026l")
	size = min(size, len(rest))
	next := bytes.IndexByte(rest[size:], '\x1b')
	if next < 0 {
		return rest
	}
	size += next
	if bytes.LastIndex(rest[:size], begin) > bytes.LastIndex(rest[:size], end) {
		if next := bytes.Index(rest[size:], end); next >= 0 {
			size += next + len(end)
		}
	}
	return rest[:size]
}
