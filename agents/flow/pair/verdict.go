package pair

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Verdict is the reviewer's word, or why there is none.
type Verdict string

// The verdicts. Only Complete is approval.
const (
	Continue Verdict = "CONTINUE"
	Pause    Verdict = "PAUSE"
	Agreed   Verdict = "AGREED"
	Complete Verdict = "COMPLETE"

	TimedOut   Verdict = "TIMEOUT"
	Unreadable Verdict = "UNREADABLE"
	Failed     Verdict = "FAILED"
	Cancelled  Verdict = "CANCELLED"
)

// review is an answer of the reviewer's.
type review struct {
	verdict                                            Verdict
	concern, suggestion, direction, summary, decisions string
	followUps, text                                    string
}

var field = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?i)^[\\s*_`#>-]*(verdict|concern|suggestion|direction|summary|decisions|follow.?ups?)[*_` ]*:[*_`]*[ \\t]*(.*)")
})

// readReview reads the labelled lines, in whatever Markdown. Two verdicts that differ are none.
func readReview(reply string) (review, error) {
	r := review{text: reply}
	fields := map[string]*string{"conc": &r.concern, "sugg": &r.suggestion, "dire": &r.direction, "summ": &r.summary, "deci": &r.decisions, "foll": &r.followUps}
	current := new(string)
	for line := range strings.Lines(reply) {
		match := field().FindStringSubmatch(line)
		switch {
		case strings.HasPrefix(line, "```"):
		case match == nil:
			*current += line
		case strings.EqualFold(match[1], "verdict"):
			words := append(strings.FieldsFunc(strings.ToUpper(match[2]), func(c rune) bool { return !unicode.IsLetter(c) }), "")
			verdict := Verdict(strings.NewReplacer("WITHDRAWN", "CONTINUE", "WITHDRAW", "CONTINUE").Replace(words[0]))
			if !slices.Contains([]Verdict{Continue, Pause, Agreed, Complete}, verdict) || r.verdict != "" && r.verdict != verdict {
				return r, errors.New("it needs exactly one VERDICT line, with one of the words that were offered")
			}
			r.verdict, current = verdict, new(string)
		default:
			current = cmp.Or(fields[strings.ToLower(match[1])[:4]], new(string))
			*current = match[2] + "\n"
		}
	}
	for _, text := range fields {
		*text = strings.TrimSpace(*text)
	}
	if r.verdict == "" {
		return r, errors.New("it has no VERDICT line")
	}
	return r, nil
}

// readFinalReview refuses CONTINUE, which says that the work may go on, and not that it is done.
func readFinalReview(reply string) (review, error) {
	r, err := readReview(reply)
	if err == nil && r.verdict == Continue {
		err = errors.New("a final verdict is COMPLETE or PAUSE")
	}
	return r, err
}

// words is what the reviewer has said, less its labels.
func (r review) words() string {
	parts := slices.DeleteFunc([]string{r.concern, r.suggestion, r.direction, r.summary}, func(part string) bool { return part == "" })
	return cmp.Or(strings.Join(parts, "\n\n"), strings.TrimSpace(r.text))
}

func items(text string) []string {
	all := []string{}
	for line := range strings.Lines(text) {
		if item := strings.TrimSpace(strings.TrimLeft(line, "-*• \t")); item != "" && !strings.EqualFold(strings.TrimRight(item, "."), "none") {
			all = append(all, item)
		}
	}
	return all
}
