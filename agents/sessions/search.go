package sessions

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"ggboss/agents/flow/gitgang"
)

const (
	maxHits = 5
	// margin is how many characters a snippet has on each side of the match.
	margin = 50
)

// Hit is a message or an answer that holds some text.
type Hit struct {
	Turn    int    `json:"turn"`
	Source  string `json:"source"`
	Snippet string `json:"snippet"`
}

// Search returns the first hits in a loaded session. It ignores case and line breaks.
func (s Session) Search(query string) (hits []Hit) {
	query = strings.ToLower(oneLine(query))
	turn := 0
	for _, r := range s.Records {
		text, source := r.Text, cmp.Or(r.Agent, r.Type)
		if r.Type == gitgang.UserRecord {
			turn, source = turn+1, r.Type
		} else if r.Payload != nil {
			text, source = r.Payload.BestAnswer, "answer"
		}
		if found, ok := snippet(oneLine(text), query); ok && len(hits) < maxHits {
			hits = append(hits, Hit{turn, source, found})
		}
	}
	return hits
}

// snippet counts in runes, because lowering a letter can change its length in bytes.
func snippet(text, lowerQuery string) (string, bool) {
	before, _, found := strings.Cut(strings.ToLower(text), lowerQuery)
	if !found {
		return "", false
	}
	runes, at := []rune(text), utf8.RuneCountInString(before)
	from, to := max(at-margin, 0), min(at+utf8.RuneCountInString(lowerQuery)+margin, len(runes))
	cut := string(runes[from:to])
	if from > 0 {
		cut = "…" + cut
	}
	if to < len(runes) {
		cut += "…"
	}
	return cut, true
}
