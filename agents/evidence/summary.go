package evidence

import (
	"slices"
	"strings"
	"unicode"

	"ggboss/agents"
	"ggboss/vt"
)

// Status is the word that a worker's answer ends with.
type Status string

// The statuses. An answer may also have none.
const (
	Done       Status = "DONE"
	Unverified Status = "UNVERIFIED"
	Partial    Status = "PARTIAL"
	Blocked    Status = "BLOCKED"
	Info       Status = "INFO"
)

// Summary is a worker's closing lines.
type Summary struct {
	// Lead is whatever came before them.
	Lead     string `json:"lead,omitempty"`
	Changed  string `json:"changed,omitempty"`
	Skipped  string `json:"skipped,omitempty"`
	Verified string `json:"verified,omitempty"`
	Notes    string `json:"notes,omitempty"`
	Status   Status `json:"status,omitempty"`
	// Message is for the commit that a lane's work lands as.
	Message string `json:"message,omitempty"`
}

var (
	statuses = []Status{Done, Unverified, Partial, Blocked, Info}
	// pronoun is an I that begins a sentence.
	pronoun  = pattern(`(?i)^\W*I(?:['’]| +\pL)`)
	labelled = pattern("(?i)^(?:[\\s*_`#>•+|-]|\\d+[.)])*(changed|skipped|verified|notes|status|commit message)[*_` ]*(?:[:：|][*_ \t]*(.*))?$")
	// takenBack is a second status later in the line, unless that is denied.
	takenBack   = pattern(`\b(BLOCKED|PARTIAL|UNVERIFIED)\b`)
	denied      = pattern(`(?i:\b(?:no|not|nothing|longer|was|were)\b|n't)(?: \w+)? (?:BLOCKED|PARTIAL|UNVERIFIED)\b`)
	noneSkipped = pattern(`(?i)^\W*(?:not applicable|no\W*$|no [\w ]*skipped)`)
	// ruled is a code fence, a rule, or the line under a table's head.
	ruled = pattern("^\\s*(?:```|[|: -]*---[|: -]*\\s*$)")
)

// ParseSummary reads the closing lines, in whatever Markdown a model dressed them.
// Where a label comes twice, the later one stands.
func ParseSummary(reply string) Summary {
	var s Summary
	var status string
	fields := map[string]*string{"changed": &s.Changed, "skipped": &s.Skipped, "verified": &s.Verified, "notes": &s.Notes, "status": &status, "commit message": &s.Message}
	current := &s.Lead
	for line := range strings.Lines(reply) {
		if match := labelled().FindStringSubmatch(strings.TrimRight(line, "| \t\r\n")); match != nil {
			current, line = fields[strings.ToLower(match[1])], match[2]+"\n"
			*current = ""
		}
		if current == &s.Lead || !ruled().MatchString(line) {
			*current += line
		}
	}
	s.Status = readStatus(status)
	for _, field := range []*string{&s.Lead, &s.Changed, &s.Skipped, &s.Verified, &s.Notes, &s.Message} {
		*field = strings.TrimSpace(*field)
	}
	return s
}

// LeftUndone is what the worker says that it has skipped, or "" if that is nothing.
func (s Summary) LeftUndone() string {
	const longest = 300
	if nothing().MatchString(s.Skipped) || noneSkipped().MatchString(s.Skipped) {
		return ""
	}
	return agents.Clip(vt.Plain(strings.Join(strings.Fields(s.Skipped), " ")), longest)
}

// readStatus reads the word, or its first letter. A list of them is only the brief, repeated.
func readStatus(text string) Status {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	var named []Status
	for word := range strings.FieldsFuncSeq(strings.ToUpper(line), func(r rune) bool { return !unicode.IsLetter(r) }) {
		i := slices.IndexFunc(statuses, func(status Status) bool { return word == string(status) || word == string(status[:1]) })
		isPronoun := word == "I" && (len(named) > 0 || pronoun().MatchString(line))
		if i < 0 || isPronoun {
			break
		}
		named = append(named, statuses[i])
	}
	if named = slices.Compact(named); len(named) != 1 {
		return ""
	}
	if taken := takenBack().FindStringSubmatch(denied().ReplaceAllString(line, "")); taken != nil && named[0] == Done {
		return Status(taken[1])
	}
	return named[0]
}
