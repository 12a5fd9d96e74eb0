// Package journal appends to a team's event log and reads it back.
package journal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"ggboss/agents"
	"ggboss/config"
)

const (
	// Version is written into every event. A reader refuses a later one.
	Version = 1
	// maxLine fits the longest reply with every byte escaped.
	maxLine = 64 << 20
)

// Journal is an open log. It is for one goroutine at a time.
type Journal struct {
	file *os.File
	size int64
}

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
	return &Journal{file, size}, nil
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
	if _, err := j.file.Write(line.Bytes()); err != nil {
		return errors.Join(fmt.Errorf("the event log cannot be written: %w", err), j.file.Truncate(j.size))
	}
	j.size += int64(line.Len())
	return nil
}

// Empty reports whether the log has no event.
func (j *Journal) Empty() bool { return j.size == 0 }

// Close closes the log.
func (j *Journal) Close() error { return j.file.Close() }

// Read calls visit with each event and its line, which is good for that call
// only. A torn last line is skipped; a bad line anywhere else is an error.
func Read(path string, visit func(event agents.Event, line []byte)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	lines := bufio.NewScanner(config.AsUTF8(file))
	lines.Buffer(nil, maxLine)
	var torn error
	for number := 1; lines.Scan(); number++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		if torn != nil {
			return torn
		}
		var event agents.Event
		if err := json.Unmarshal(lines.Bytes(), &event); err != nil || event.Type == "" {
			if torn = fmt.Errorf("%s line %d is not a ggboss event", path, number); lines.Bytes()[0] != '{' || err == nil {
				return torn
			}
			continue
		}
		if event.Version > Version {
			return fmt.Errorf("%s line %d has version %d, and this ggboss reads up to %d; update ggboss", path, number, event.Version, Version)
		}
		visit(event, lines.Bytes())
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}

// Replay returns the state that a log ends in.
func Replay(path string) (agents.Team, error) {
	var team agents.Team
	err := Read(path, func(event agents.Event, _ []byte) { team = agents.Apply(team, event) })
	return team, err
}

// Previous returns the state that the run before the latest one ended in.
func Previous(path string) (previous agents.Team, err error) {
	var team agents.Team
	err = Read(path, func(event agents.Event, _ []byte) {
		if event.Type == agents.TeamStarted {
			previous = team
		}
		team = agents.Apply(team, event)
	})
	return previous, err
}
