// Package reply reads verdicts and reviews as models write them. It is lenient about form,
// and strict about meaning: a negation, a condition or a hedge is never approval.
package reply

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Stance is what a verdict comes to.
type Stance int

// The stances.
const (
	Unclear Stance = iota
	// Approve says that the work is done.
	Approve
	// Object asks for changes.
	Object
	// Proceed has no objection so far, or withdraws one.
	Proceed
	// Agree accepts what the other side has proposed.
	Agree
)

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	openings = map[Stance]func() *regexp.Regexp{
		Approve: pattern(`^(completed?|approved?|accept(ed)?|lgtm|pass(ed)?|done|ship it|looks good( to me)?)\b`),
		Object: pattern(`^(paused?|revise|revisions?|reject(ed)?|fail(ed)?|block(ed)?|request(ed)? changes|` +
			`changes (requested|required|needed)|needs? (changes|work|revisions?))\b`),
		Proceed: pattern(`^(continue|proceed|withdrawn?)\b`),
		Agree:   pattern(`^agreed?\b`),
	}
	markup = strings.NewReplacer("*", "", "`", "", `"`, "", "_", " ", "’", "'", "：", ":", "<verdict>", "verdict:", "</verdict>", "",
		"✅", "", "✔", "", "✓", "", "👍", "", "🟢", "", "🎉", "", "\ufe0f", "")
	// remark is how a verdict's word may go on: a new clause, and not a sentence whose subject it is.
	remark = pattern(`^\s*($|[-–—.,;:!()\]}|]|with (only )?(a few |some |one )?(minor|optional|non-blocking|no) )`)
	// praise must be in a remark on an approval. No list could have all the ways to take one back.
	praise = pattern(`\b(pass(es|ed|ing)?|green|correct(ly)?|right|good|great|nice(ly)?|fine|well|solid|sound|clean(ly)?|works|ready|lgtm|` +
		`ship it|me(t|ets)|satisfie[sd]|match(es)?|complete[sd]?|approved?|done|implement(s|ed)|add(s|ed)|fixe[sd]|handle[sd]|` +
		`cover(s|ed)|address(es|ed)|resolve[sd]|tested|verified|minor|nits?|optional|non-blocking)\b`)
	// refusal takes an approval back from anywhere in the answer.
	refusal = pattern(`\b(i|we) (really |therefore |still )?(can ?not|can't|do not|don't|will not|won't|(am|are) unable to) ` +
		`(approve|accept|sign off)\b|(^|[.!,;:] )(do not|don't) (merge|ship)( (it|this))?( yet)?([.!]|$)|\bnot something (i|we) can (give|say)\b`)
	// allClear is a negation that only says that nothing is wrong.
	allClear = pattern(`\b(no|nothing|zero|0|without)( \w+){0,2}? (issues?|concerns?|problems?|blockers?|objections?|regressions?|` +
		`failures?|failed|failing|errors?|bugs?|missing|broken|to (fix|change|add)|(changes?|work) (is |are )?(needed|required))\b|\bno longer \w+`)
	doubt = pattern(`\?|~~|❌|n't\b|\b(not?|nope|never|cannot|neither|nor|or|but|however|although|though|except|apart|unless|if|once|` +
		`when|until|after|pending|provided|provisional\w*|assuming|conditional\w*|subject to|contingent|tentative\w*|reservations?|` +
		`would|should|could|might|may|maybe|perhaps|probably|possibly|likely|unsure|think|guess|seems?|almost|nearly|mostly|partial\w*|` +
		`partly|yet|still|fail\w*|broken|breaks|wrong|missing|incomplete|unverified|untested|premature|impossible|denied|withheld|refused?|` +
		`false|nothing|none|unable|hardly|far from|remains?|red|actually|disagree|must|needs?|pause|revise|reject\w*)\b`)
	denial = pattern(`^\s*(\?|/|or\b|(is|was|would|seems)\b)`)
)

func plain(text string) string { return strings.ToLower(strings.TrimSpace(markup.Replace(text))) }

func doubts(text string) bool {
	return doubt().MatchString(allClear().ReplaceAllString(plain(text), ""))
}

// ReadStance reads a verdict's word, with whatever follows it in the same breath.
func ReadStance(phrase string) Stance {
	phrase = strings.TrimLeft(plain(phrase), "#>-–—[(|' \t")
	for stance, opening := range openings {
		word := opening().FindString(strings.TrimLeft(phrase, "❌⛔🛑⚠ "))
		_, rest, _ := strings.Cut(phrase, word)
		switch {
		case word == "":
		case stance == Object && !denial().MatchString(rest):
			return Object
		case stance != Object && remark().MatchString(strings.TrimPrefix(rest, "'")) && !doubts(phrase):
			if stance != Approve || supports(rest) {
				return stance
			}
		}
	}
	return Unclear
}

// supports reports whether the words after an approval, if there are any, bear it out.
func supports(remark string) bool {
	return !strings.ContainsFunc(remark, unicode.IsLetter) || praise().MatchString(remark) || allClear().MatchString(remark)
}

// Labelled is an answer in labelled lines, one of which is its verdict.
type Labelled struct {
	Stance Stance
	// Fields has the text under each label that was asked for.
	Fields map[string]string
}

var (
	// verdictLine takes what precedes the label on its line, and what follows it.
	verdictLine = pattern(`^(.*[.!]\s+|[^\pL]*)(?:(?:my|the|final|overall|review|reviewer|reviewer's|revised|updated) )*` +
		`verdict\s*(?:[:=|–—→-]|is\b:?|$)(.*)`)
	labelLine = pattern("^[\\s*_`#>\\d.)-]*(\\pL[\\pL -]{0,20}?)[*_` ]*(?::[*_`]*[ \\t]*(.*)|$)")
	runsOn    = pattern(`^\s*(\p{Ll}|(?i:but|however|unless|except|only if|provided|assuming|actually|is|no,|not|i disagree)\b)`)
	// fieldStart is a label that follows the verdict on its own line.
	fieldStart = pattern(`[\s,]+(summary|concerns?|suggestions?|direction|decisions|follow-ups)\s*:.*`)
)

// ReadLabelled reads such an answer, in whatever Markdown. Two verdicts that differ are none.
func ReadLabelled(answer string, labels ...string) (Labelled, error) {
	read := Labelled{Fields: map[string]string{}}
	lines := slices.DeleteFunc(strings.Split(strings.ReplaceAll(answer, "\r", ""), "\n"), func(line string) bool {
		return strings.HasPrefix(strings.TrimSpace(line), "```")
	})
	current := ""
	for at, line := range lines {
		if match := verdictLine().FindStringSubmatch(plain(line)); match != nil {
			if isHeading(lines, at, match[2]) {
				continue
			}
			stance := stanceAt(lines, at, match[1], fieldStart().ReplaceAllString(match[2], ""), labels)
			if stance == Approve && slices.ContainsFunc(lines, func(other string) bool { return refusal().MatchString(plain(other)) }) {
				stance = Unclear
			}
			if stance == Unclear || read.Stance != Unclear && read.Stance != stance {
				return Labelled{}, errors.New("it needs exactly one VERDICT line, with one of the words that were offered and no condition")
			}
			read.Stance, current = stance, ""
		} else if label, text := labelOf(line, labels); label != "" {
			current, read.Fields[label] = label, text+"\n"
		} else if current != "" {
			read.Fields[current] += line + "\n"
		}
	}
	for label, text := range read.Fields {
		read.Fields[label] = strings.TrimSpace(text)
	}
	if read.Stance == Unclear {
		return Labelled{}, errors.New("it has no VERDICT line")
	}
	return read, nil
}

// isHeading reports whether a line only announces a verdict that a later line gives.
func isHeading(lines []string, at int, phrase string) bool {
	givesVerdict := func(line string) bool { return verdictLine().MatchString(plain(line)) }
	return plain(phrase) == "" && strings.HasPrefix(lines[at], "#") && slices.ContainsFunc(lines[at+1:], givesVerdict)
}

// leadsIn reports whether a line's sentence goes on in the next: it ends with a colon, or in mid-clause.
var leadsIn = pattern(`(:|\b(as|to|say|write|give|be|is|a|the|for))$`)

// stanceAt reads the verdict on one line, which its neighbours may complete or take back.
func stanceAt(lines []string, at int, before, phrase string, labels []string) Stance {
	blank := func(line string) bool { return plain(line) == "" }
	earlier := slices.DeleteFunc(slices.Clone(lines[:at]), blank)
	later := slices.DeleteFunc(slices.Clone(lines[at+1:]), blank)
	if blank(phrase) && len(later) > 0 {
		phrase, later = later[0], later[1:]
	}
	stance := ReadStance(phrase)
	if stance == Object {
		return stance
	}
	if len(earlier) > 0 && leadsIn().MatchString(plain(earlier[len(earlier)-1])) {
		if strings.HasPrefix(lines[at], ">") { // somebody else's words
			return Unclear
		}
		before += " " + earlier[len(earlier)-1]
	}
	if len(later) > 0 && runsOn().MatchString(later[0]) {
		if label, _ := labelOf(later[0], labels); label == "" && doubts(later[0]) {
			return Unclear
		}
	}
	if doubts(before) {
		return Unclear
	}
	return stance
}

// labelOf returns which of some labels a line starts with, and the rest of the line.
func labelOf(line string, labels []string) (label, text string) {
	match := labelLine().FindStringSubmatch(line)
	if match == nil {
		return "", ""
	}
	singular := func(name string) string { return strings.TrimSuffix(fold(name), "s") }
	for _, label := range labels {
		if singular(label) == singular(match[1]) {
			return label, match[2]
		}
	}
	return "", ""
}

var nothing = pattern(`^(|-+|null|nil|n/?a|no|not applicable|` +
	`(none|nothing|no (major |blocking |significant )?(issues?|gaps?|concerns?|fixes|changes|blockers?|problems?))` +
	`( (major|significant|blocking|further))?( (identified|found|noted|needed|required|at this time|to (fix|add|change|report)))?)$`)

// Nothing reports whether an item of a list only says that there are none.
func Nothing(item string) bool {
	text := strings.NewReplacer(" — ", " - ", " – ", " - ", ". ", " - ").Replace(strings.Trim(plain(item), ".!()[] "))
	first, explanation, _ := strings.Cut(text, " - ")
	return nothing().MatchString(first) && !doubts(explanation)
}

// Items reads a list with one item a line.
func Items(text string) []string {
	all := []string{}
	for line := range strings.Lines(text) {
		if item := strings.TrimSpace(strings.TrimLeft(line, "-*• \t")); !Nothing(item) {
			all = append(all, item)
		}
	}
	return all
}
