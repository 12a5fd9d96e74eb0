package gitgang

import "ggboss/agents/evidence"

// The records that GitGang's own logs lack.
const (
	// ChecksRecord is the judge's verdict on the work so far.
	ChecksRecord = "checks"
	// UnreadableRecord is an answer that could not be taken for a verdict.
	UnreadableRecord = "unreadable_answer"
)

// ChecksOf is a verdict as a record.
func ChecksOf(v evidence.Verdict) Record {
	return Record{Type: ChecksRecord, Status: Status(v.Finding), Text: v.Account()}
}
