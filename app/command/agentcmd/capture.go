package agentcmd

import (
	"context"
	"strings"

	"ggboss/agents"
	"ggboss/app/command"
	"ggboss/panes/paint"
	"ggboss/panes/terminal"
	"ggboss/vt"
)

// A feed has no terminal, so it is laid out for one of this size.
const chatCols, chatRows = 100, 50

// Capture prints a pane.
type Capture struct {
	Name     agents.Name `arg:"" help:"The agent."`
	Lines    *int        `arg:"" optional:"" name:"n" help:"Print the last N lines, with history, in place of the screen."`
	Composer bool        `help:"Print only what is typed in its input box."`
	ANSI     bool        `help:"Keep colours and attributes." name:"ansi"`
}

// Captured is the result of capture.
type Captured struct {
	Name  agents.Name `json:"name"`
	Lines []string    `json:"lines"`
}

// Text implements Result.
func (c Captured) Text() string { return strings.Join(append(c.Lines, ""), "\n") }

// IsVerbatim implements command.Verbatim.
func (Captured) IsVerbatim() {}

// text returns an agent's screen with at most above rows of scrollback.
func text(c *command.Call, agent *agents.Agent, above int) (terminal.Text, error) {
	if c.Team.Feed(agent.Name) == nil {
		if _, _, err := pane(c, agent.Name); err != nil {
			return nil, err
		}
	}
	return Histories{Team: c.Team, Rows: above, Width: chatCols, Theme: paint.Dracula()}.Of(agent), nil
}

// Do implements Command.
func (k *Capture) Do(_ context.Context, c *command.Call) (command.Result, error) {
	agent, err := c.FindAgent(k.Name)
	switch {
	case err != nil:
		return nil, err
	case k.Composer:
		return composer(c, agent)
	case k.Lines != nil && *k.Lines < 1:
		return nil, command.Usage("N must be at least 1")
	}
	above := 0
	if k.Lines != nil {
		above = *k.Lines
	}
	text, err := text(c, agent, above)
	if err != nil {
		return nil, err
	}
	first, end := 0, text.Len()
	if k.Lines != nil {
		for end > 0 && text.Row(end-1).String() == "" {
			end--
		}
		first = max(end-above, 0)
	}
	result, render := Captured{agent.Name, []string{}}, vt.Row.String
	if k.ANSI {
		render = vt.Row.ANSI
	}
	for y := first; y < end; y++ {
		result.Lines = append(result.Lines, render(text.Row(y)))
	}
	return result, nil
}

func composer(c *command.Call, agent *agents.Agent) (command.Result, error) {
	_, pane, err := pane(c, agent.Name)
	if err != nil {
		return nil, err
	}
	draft, found := pane.Draft()
	if !found {
		return nil, agents.Refuse("%s shows no input box; it is %s", agent.Name, describe(agent).Summary())
	}
	result := Captured{agent.Name, []string{}}
	if draft != "" {
		result.Lines = strings.Split(draft, "\n")
	}
	return result, nil
}

// maxHits is how many lines a search reports of each pane.
const maxHits = 200

// Search finds text in every pane.
type Search struct {
	Query string `arg:"" help:"The text. With no capital, case is ignored."`
}

// Match is a line that holds the query.
type Match struct {
	Name agents.Name `json:"name"`
	Line string      `json:"line"`
}

// Matches is the result of search, newest first within each pane.
type Matches []Match

// Text implements Result.
func (m Matches) Text() string {
	var rows [][]string
	for _, match := range m {
		rows = append(rows, []string{string(match.Name), match.Line})
	}
	return command.Columns("", rows)
}

// Do implements Command.
func (s *Search) Do(_ context.Context, c *command.Call) (command.Result, error) {
	matches := Matches{}
	for _, agent := range c.Team.State().Agents {
		if text, err := text(c, agent, c.Team.Config().History); err == nil { // one that never launched has none
			for _, hit := range terminal.Find(text, s.Query, maxHits) {
				matches = append(matches, Match{agent.Name, hit.Text})
			}
		}
	}
	return matches, nil
}
