package agents

// Denial is a headless agent's permission request that was not granted.
type Denial struct {
	// Request is the command, or the tool with its subject.
	Request string `json:"request"`
	// ByUser is set when the user said no. Otherwise nobody answered.
	ByUser bool `json:"byUser"`
}
