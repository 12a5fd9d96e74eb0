package journal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/tidwall/gjson"

	"ggboss/agents"
	"ggboss/config"
)

// maxLine fits a whole state with a full inbox of the longest messages.
const maxLine = 2 << 30

// Visitor takes each event and its line, which is good for that call only.
type Visitor func(event agents.Event, line []byte)

// Read visits a file's events. A torn last line is skipped; a bad line anywhere else is an error.
func Read(path string, visit Visitor) error {
	return stretch{path, 0, math.MaxInt64}.read(visit, false)
}

// ReadAll is Read for a team's log, with its earlier file first.
func ReadAll(path string, visit Visitor) error {
	if err := Read(Earlier(path), visit); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return Read(path, visit)
}

// stretch is a part of a file, in bytes.
type stretch struct {
	path     string
	from, to int64
}

// read skips bad lines if lenient, since what is left of a team is better than none of it.
func (s stretch) read(visit Visitor, lenient bool) error {
	file, err := os.Open(s.path)
	if err == nil && s.from > 0 {
		_, err = file.Seek(s.from, io.SeekStart)
	}
	defer func() { _ = file.Close() }()
	if err != nil {
		return err
	}
	lines := bufio.NewScanner(config.AsUTF8(io.LimitReader(file, s.to-s.from)))
	lines.Buffer(nil, maxLine)
	var torn error
	for number := 1; lines.Scan(); number++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		if torn != nil && !lenient {
			return torn
		}
		var event agents.Event
		if err := json.Unmarshal(lines.Bytes(), &event); err != nil || event.Type == "" {
			if torn = fmt.Errorf("%s is not a ggboss event", s.line(number)); !lenient && (lines.Bytes()[0] != '{' || err == nil) {
				return torn
			}
			continue
		}
		if event.Version > Version {
			return fmt.Errorf("%s has version %d, and this ggboss reads up to %d; update ggboss", s.line(number), event.Version, Version)
		}
		visit(event, lines.Bytes())
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("read %s: %w", s.path, err)
	}
	return nil
}

func (s stretch) line(number int) string {
	if s.from > 0 {
		return fmt.Sprintf("%s line %d after byte %d", s.path, number, s.from)
	}
	return fmt.Sprintf("%s line %d", s.path, number)
}

// mark is an event that holds the whole state, and all up to the next such.
type mark struct {
	stretch
	begins bool // a team's start
	serial int64
}

// marks finds a file's marks without parsing the rest, the last first, until more says no.
// A file's first line always counts as one.
func marks(path string, more func(mark) bool) (exhausted bool) {
	const block, overlap = 256 << 10, 128
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer func() { _ = file.Close() }()
	end, _ := file.Seek(0, io.SeekEnd) // a pipe has no marks
	opening, buffer := fmt.Appendf(nil, "\n{\"v\":%d,\"type\":\"team_sta", Version), make([]byte, block+overlap)
	found := func(line []byte, at int64) bool {
		m := mark{stretch{path, at, end}, gjson.GetBytes(line, "type").Str == string(agents.TeamStarted), gjson.GetBytes(line, "n").Int()}
		end = at
		return more(m)
	}
	for start := end; start > 0; {
		from := max(start-block, 0)
		n, _ := file.ReadAt(buffer[:start-from+overlap], from)
		var hits []int
		for at := 0; at < int(start-from); at++ { // forwards, which is by far the faster search
			i := bytes.Index(buffer[min(at, n):n], opening)
			if at += i; i < 0 || at >= int(start-from) {
				break
			}
			hits = append(hits, at+1)
		}
		for i := range hits {
			if at := hits[len(hits)-1-i]; whole(file, from+int64(at), end) && !found(buffer[at:min(at+overlap, n)], from+int64(at)) {
				return false
			}
		}
		if start = from; start == 0 {
			return found(buffer[:min(overlap, n)], 0)
		}
	}
	return true
}

// whole reports whether the line at an offset has its end, which a torn one lacks.
func whole(file *os.File, at, end int64) bool {
	for lines := bufio.NewReader(io.NewSectionReader(file, at, end-at)); ; {
		if _, err := lines.ReadSlice('\n'); !errors.Is(err, bufio.ErrBufferFull) {
			return err == nil
		}
	}
}

// allMarks is marks over a log and its earlier file.
func allMarks(path string, more func(mark) bool) {
	if marks(path, more) {
		marks(Earlier(path), more)
	}
}

// Replay returns the state that a file ends in.
func Replay(path string) (team agents.Team, err error) {
	last := stretch{path, 0, math.MaxInt64}
	marks(path, func(m mark) bool { last.from = m.from; return false })
	err = last.read(func(event agents.Event, _ []byte) { team = agents.Apply(team, event) }, false)
	return team, err
}

// Since visits the latest run's events from a mark on that is no later than a serial.
func Since(path string, serial int64, visit Visitor) error {
	var stretches []stretch
	allMarks(path, func(m mark) bool {
		stretches = append(stretches, m.stretch)
		return !m.begins && m.serial > serial
	})
	for i := range stretches {
		if err := stretches[len(stretches)-1-i].read(visit, true); err != nil {
			return err
		}
	}
	return nil
}

// Previous returns the state that an earlier run ended in: the last that was not blank or, failing that,
// the last with any agent.
func Previous(path string) (previous agents.Team, err error) {
	endsRun := false
	allMarks(path, func(m mark) bool {
		var run agents.Team
		if endsRun {
			err = m.read(func(event agents.Event, _ []byte) { run = agents.Apply(run, event) }, true)
		}
		if len(previous.Agents) == 0 || !run.Blank() {
			previous = run
		}
		endsRun = m.begins
		return err == nil && previous.Blank()
	})
	return previous, err
}
