// Package journal appends to a team's event log and reads it back.
package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"ggboss/agents"
)

const (
	// Version is written into every event. A reader refuses a later one.
	Version = 1
	// MaxSize is the size past which a log is set aside. One earlier file is kept.
	MaxSize = 64 << 20
	// stateGap is how much is written between two records of the whole state, at
	// least. It is also at least stateShare times such a record's own length.
	stateGap, stateShare = 2 << 20, 8
)

// Journal is an open log. It is for one goroutine at a time.
type Journal struct {
	file *os.File
	size int64
	// stateDue is the size at which the whole state is next to be recorded.
	stateDue int64
}

// Earlier is where a log that has grown too long is set aside.
func Earlier(path string) string { return path + ".1" }

// Open opens a log for appending. A last line that a crash tore is cut off: it
// was never acknowledged, and nothing was done because of it.
func Open(path string) (*Journal, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	size, err := wholeLines(file)
	if err == nil {
		err = file.Truncate(size)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Journal{file: file, size: size}, nil
}

func wholeLines(file *os.File) (size int64, err error) {
	size, err = file.Seek(0, io.SeekEnd)
	for block := make([]byte, 4096); err == nil && size > 0; {
		start := max(size-int64(len(block)), 0)
		if _, err = file.ReadAt(block[:size-start], start); err != nil {
			break
		}
		if i := bytes.LastIndexByte(block[:size-start], '\n'); i >= 0 {
			return start + int64(i) + 1, nil
		}
		size = start
	}
	return size, err
}

// Append writes an event whole, or leaves the log as it was.
func (j *Journal) Append(event agents.Event) error {
	event.Version = Version
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(event); err != nil {
		return err
	}
	whole := event.Type == agents.TeamStarted || event.Type == agents.TeamState
	if whole && j.size >= MaxSize {
		_ = j.setAside() // if that fails, it merely grows on
	}
	if _, err := j.file.Write(line.Bytes()); err != nil {
		return errors.Join(fmt.Errorf("the event log cannot be written, so nothing was done: %w; make room on that disk, and try again", err), j.file.Truncate(j.size))
	}
	if j.size += int64(line.Len()); whole {
		j.stateDue = j.size + max(stateGap, stateShare*int64(line.Len()))
	}
	return nil
}

func (j *Journal) setAside() error {
	path := j.file.Name()
	if err := os.Rename(path, Earlier(path)); err != nil {
		return err
	}
	next, err := Open(path)
	if err != nil {
		return errors.Join(err, os.Rename(Earlier(path), path))
	}
	old := j.file
	*j = *next
	return old.Close()
}

// StateDue reports whether the next event should be a TeamState.
func (j *Journal) StateDue() bool { return j.size >= j.stateDue }

// Missed notes that an event has taken effect without being written.
func (j *Journal) Missed() { j.stateDue = 0 }

// Empty reports whether the log has no event.
func (j *Journal) Empty() bool { return j.size == 0 }

// Close closes the log.
func (j *Journal) Close() error { return j.file.Close() }
