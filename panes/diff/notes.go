package diff

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"ggboss/agents"
)

// spot is a line, as a comment names it. It outlasts the patch, which may be read again.
type spot struct {
	Path      string
	Number    uint32
	IsDeleted bool
	Code      string
}

func (p *Patch) spot(i int) spot {
	const longestQuote = 1000
	code := p.code(i)
	quote := agents.Clip(code[:min(len(code), 4*longestQuote)], longestQuote)
	return spot{p.files[p.fileAt(i)].path, p.lines[i].number, p.kind(i) == deleted, strings.Clone(quote)}
}

func (s spot) String() string {
	switch {
	case s.Number == 0:
		return s.Path
	case s.IsDeleted:
		return fmt.Sprintf("%s:%d (a deleted line, by its old number)", s.Path, s.Number)
	}
	return fmt.Sprintf("%s:%d", s.Path, s.Number)
}

// Notes is what the user has made of one piece of work: comments not yet sent, and the files that they have viewed.
// Any number of clients may share it.
type Notes struct {
	mu       sync.Mutex
	comments map[spot]string
	viewed   map[string]uint32
}

// NewNotes returns notes with nothing in them.
func NewNotes() *Notes { return &Notes{comments: map[spot]string{}, viewed: map[string]uint32{}} }

func (n *Notes) comment(at spot) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.comments[at]
}

func (n *Notes) setComment(at spot, text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.comments[at] = strings.TrimSpace(text); n.comments[at] == "" {
		delete(n.comments, at)
	}
}

// Count is how many comments there are.
func (n *Notes) Count() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return len(n.comments)
}

// Message is all the comments as one text. sent forgets those, once they have gone.
func (n *Notes) Message() (text string, sent func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	comments := maps.Clone(n.comments)
	inOrder := func(a, b spot) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Number, b.Number)) }
	text = "Review comments on your changes:"
	for _, at := range slices.SortedFunc(maps.Keys(comments), inOrder) {
		text += "\n\n" + at.String()
		if code := strings.TrimSpace(at.Code); code != "" {
			text += "\n> " + code
		}
		text += "\n" + comments[at]
	}
	return text, func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		maps.DeleteFunc(n.comments, func(at spot, comment string) bool { return comments[at] == comment })
	}
}

// hasViewed is false again once the file has changed further.
func (n *Notes) hasViewed(f file) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	sum, marked := n.viewed[f.path]
	return marked && sum == f.sum
}

func (n *Notes) setViewed(f file, viewed bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.viewed[f.path] = f.sum; !viewed {
		delete(n.viewed, f.path)
	}
}

// keptNotes is Notes as JSON.
type keptNotes struct {
	Comments []keptComment
	Viewed   map[string]uint32
}

type keptComment struct {
	At   spot
	Text string
}

// MarshalJSON implements json.Marshaler.
func (n *Notes) MarshalJSON() ([]byte, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	kept := keptNotes{Viewed: n.viewed}
	for at, text := range n.comments {
		kept.Comments = append(kept.Comments, keptComment{at, text})
	}
	return json.Marshal(kept)
}

// UnmarshalJSON implements json.Unmarshaler.
func (n *Notes) UnmarshalJSON(data []byte) error {
	kept := keptNotes{Viewed: map[string]uint32{}}
	err := json.Unmarshal(data, &kept)
	n.comments, n.viewed = map[spot]string{}, kept.Viewed
	for _, comment := range kept.Comments {
		n.comments[comment.At] = comment.Text
	}
	return err
}
