package sessions

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/boss"
	"ggboss/agents/feed"
	"ggboss/agents/flow/gitgang"
	"ggboss/config"
)

func bossSessions(home config.Home) ([]Session, error) {
	files, err := boss.Sessions(home)
	var all []Session
	for _, file := range files {
		started := file.Changed
		first, _, _ := strings.Cut(string(file.ID), "-")
		if millis, err := strconv.ParseInt(first, 10, 64); err == nil && len(first) == len("1700000000000") {
			started = time.UnixMilli(millis)
		}
		s := &gitgang.Session{Metadata: gitgang.Metadata{ID: string(file.ID), StartedAt: gitgang.Stamp(started), Kind: BossKind}}
		all = append(all, Session{Session: s, Path: file.Path, AtHome: true, lock: file.Path, read: func() error {
			chat := file
			err := chat.Read()
			bossModel, workerModel := chat.Models()
			s.Models, s.Records = map[string]string{"boss": bossModel, "workers": workerModel}, nil
			for _, entry := range chat.Entries {
				if entry.Kind != feed.ThinkingEntry {
					s.Records = append(s.Records, bossRecord(entry))
				}
			}
			return err
		}})
	}
	return all, err
}

func bossRecord(e *feed.Entry) gitgang.Record {
	r := gitgang.Record{Type: string(e.Kind), Agent: e.Who, Text: e.Text}
	if !e.At.IsZero() { // gg-boss keeps no times
		r.TS = gitgang.Stamp(e.At)
	}
	switch e.Kind {
	case feed.PromptEntry:
		r.Type = gitgang.UserRecord
	case feed.AnswerEntry:
		r.Agent = "boss"
	case feed.CardEntry:
		card := e.Card
		r.Type, r.Status = gitgang.AgentEndRecord, "ok"
		if card.Outcome != agents.Completed {
			r.Status = "failed"
		}
		parts := []string{cmp.Or(card.Error, card.Lead)}
		for _, part := range [][2]string{{"Changed", card.Changed}, {"Skipped", card.Skipped}, {"Verified", card.Verified}, {"Notes", card.Notes}, {"Status", string(card.Verdict())}} {
			if part[1] != "" {
				parts = append(parts, "- "+part[0]+": "+part[1])
			}
		}
		r.Text = strings.TrimSpace(strings.Join(parts, "\n"))
	}
	return r
}
