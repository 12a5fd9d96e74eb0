package agents

import (
	"regexp"
	"strings"
	"sync"

	"ggboss/vt"
)

// Tail is a writer that keeps only the end of a program's output, which is where it says what went wrong.
type Tail struct {
	mu   sync.Mutex
	data []byte
}

const keptOutput = 3000

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p...)
	t.data = t.data[max(len(t.data)-keptOutput, 0):]
	return len(p), nil
}

// String is that end, as plain text.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(vt.PlainLines(colours().ReplaceAllString(string(t.data), "")))
}

var colours = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;:]*m`) })
