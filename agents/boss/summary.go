package boss

import (
	"slices"
	"strings"
	"unicode"

	"ggboss/agents"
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
}

// ParseSummary reads the closing lines, in whatever Markdown a model dressed them.
// Where a label comes twice, the later one stands.
func ParseSummary(reply string) Summary {
	var s Summary
	const dress = "*_`#>-•+ \t"
	fields := map[string]*string{"changed": &s.Changed, "skipped": &s.Skipped, "verified": &s.Verified, "notes": &s.Notes, "status": new(string)}
	current := &s.Lead
	for line := range strings.Lines(reply) {
		label, rest, _ := strings.Cut(strings.Replace(line, "：", ":", 1), ":")
		if field, known := fields[strings.ToLower(strings.Trim(label, dress+"\r\n"))]; known {
			current, *field, line = field, "", strings.TrimLeft(rest, "*_ \t")
		}
		if !strings.HasPrefix(line, "```") || current == &s.Lead {
			*current += line
		}
		if words := strings.FieldsFunc(*current, func(r rune) bool { return !unicode.IsLetter(r) }); current == fields["status"] && len(words) > 0 {
			if status := Status(strings.ToUpper(words[0])); slices.Contains([]Status{Done, Unverified, Partial, Blocked, Info}, status) {
				s.Status = status
			}
		}
	}
	for _, field := range []*string{&s.Lead, &s.Changed, &s.Skipped, &s.Verified, &s.Notes} {
		*field = strings.TrimSpace(*field)
	}
	return s
}

// Card is a worker's finished turn: what it claims, beside what was seen.
type Card struct {
	Summary
	Outcome agents.Outcome `json:"outcome"`
	Error   string         `json:"error,omitempty"`
	Tools   []agents.Tool  `json:"tools,omitempty"`
}
