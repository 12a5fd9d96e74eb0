package agents

import (
	"bytes"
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
	if over := len(t.data) - keptOutput; over > 0 {
		// The cut is between words where it can be, since half a key could not be concealed.
		t.data = t.data[over+1+bytes.IndexAny(t.data[over:over+keptOutput/10], " \n"):]
	}
	return len(p), nil
}

// String is that end, as plain text.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(vt.PlainLines(colours().ReplaceAllString(string(t.data), "")))
}

var colours = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;:]*m`) })
