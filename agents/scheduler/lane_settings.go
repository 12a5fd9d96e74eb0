package scheduler

// Worktrees share git's settings, so one lane's agent can change the identity and the hooks that every lane lands with.
// Each lane keeps the settings that are trusted, and waits for a person if it is judged under others.

import (
	"maps"

	"ggboss/agents/lane"
)

// inheritSettings has a new lane mistrust what the open ones do, since one of their agents may have changed git's settings.
func (s *Scheduler) inheritSettings(l *lane.Lane) {
	for _, other := range s.Book().Open {
		if other.ID != l.ID && other.Ending == "" && other.Repository() == l.Repository() && other.Settings != nil {
			l.Settings = other.Settings
			return
		}
	}
}

// excuseSettings keeps what a lane's setup has changed of git's settings from holding up any lane. The user has allowed that setup.
func (s *Scheduler) excuseSettings(setUp lane.Lane, changed map[string]string) error {
	if len(changed) == 0 {
		return nil
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	book := s.Book()
	for _, l := range book.Open {
		if l.Repository() == setUp.Repository() && l.Settings != nil {
			l.Settings = maps.Clone(l.Settings)
			maps.Copy(l.Settings, changed)
			book = book.With(l)
		}
	}
	return s.writeBook(book)
}

// acceptSettings is for a lane that the user lands though git's settings have changed. They then hold up no other. The caller holds s.changing.
func (s *Scheduler) acceptSettings(landed lane.Lane) error {
	if !landed.HasNewSettings {
		return nil
	}
	book := s.Book()
	for _, l := range book.Open {
		if l.Repository() == landed.Repository() {
			l.Settings = nil
			book = book.With(l)
		}
	}
	return s.writeBook(book)
}
