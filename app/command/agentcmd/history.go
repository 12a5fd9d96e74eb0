package agentcmd

import (
	"math"

	"ggboss/agents"
	"ggboss/agents/journal"
	"ggboss/agents/team"
	"ggboss/agents/transcript"
	"ggboss/panes/chat"
	"ggboss/panes/paint"
	"ggboss/panes/terminal"
)

// Histories lays out all that can be scrolled through, searched and copied of an agent.
type Histories struct {
	Team *team.Team
	// Rows is how much scrollback is wanted. With 0 there is only the screen.
	Rows int
	// Width and Theme are for an agent with no terminal.
	Width int
	Theme paint.Theme
}

// Of returns a copy of an agent's. Its conversations come first, since a CLI draws full-screen, or erases its scrollback when it is resized.
func (h Histories) Of(agent *agents.Agent) terminal.Text {
	if shown := h.Team.Feed(agent.Name); shown != nil {
		return (&chat.Transcript{Headless: agent.Kind != agents.BossKind}).Tail(shown, max(min(h.Rows, math.MaxInt32), chatRows), h.Theme, h.Width)
	}
	pane := h.Team.Pane(agent.Name)
	if pane == nil {
		return chat.Rows{}
	}
	screen := pane.Scrollback(h.Rows)
	if h.Rows == 0 || agent.Collar == "" {
		return screen
	}
	said := transcribed(agent)
	if len(said) == 0 && agent.Last != nil && pane.InputModes().Alternate {
		said = h.logged(agent)
	}
	if len(said) == 0 {
		return screen
	}
	return chat.NewHistory(said, screen.Size.Cols, screen)
}

func transcribed(agent *agents.Agent) (said []agents.Saying) {
	if agent.Host != "" {
		return nil
	}
	for _, path := range agent.Transcripts() {
		more, _ := transcript.Said(path, agent.Name) // a CLI writes none before the first prompt
		said = append(said, more...)
	}
	return said
}

// logged is an agent's messages and final answers, for one with no transcript on this machine.
func (h Histories) logged(agent *agents.Agent) (said []agents.Saying) {
	_ = journal.ReadAll(h.Team.Place.Log(), func(e agents.Event, _ []byte) { // what was read before a bad line is still of use
		switch {
		case e.Agent != agent.Name:
		case e.Type == agents.MessageQueued && e.Message != nil:
			said = append(said, agents.Saying{By: agents.Prompter, At: e.At, Text: e.Message.Text})
		case e.Type == agents.TurnEnded && e.Ending != nil && e.Ending.Reply != "":
			said = append(said, agents.Saying{By: string(agent.Name), At: e.At, Text: e.Ending.Reply})
		}
	})
	return said
}
