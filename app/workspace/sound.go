package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"ggboss/app/sound"
	"ggboss/config"
	"ggboss/panes/dialog"
)

// chimeRest lets the done chime end before the all-clear, which would be dropped over it.
const chimeRest = time.Second

// listener returns the environment of the client that the user sits at, or nil.
// Over ssh, this machine's speakers are not theirs.
func (s *Shared) listener() config.Environment {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.clients) == 0 || s.lastEnv.Get("SSH_CONNECTION") != "" {
		return nil
	}
	return s.lastEnv
}

// Chime sounds for a finished worker, or for all being at rest, unless that is muted.
func (s *Shared) Chime(allClear bool) {
	switch env, alerts := s.listener(), s.Config().Alerts; {
	case env == nil:
	case allClear && alerts.AllClearChime:
		time.AfterFunc(chimeRest, func() { sound.Chime(env, sound.AllClear) })
	case !allClear && alerts.DoneChime:
		sound.Chime(env, sound.Done)
	}
}

func (w *Workspace) pickStation() error {
	if w.call.Env.Get("SSH_CONNECTION") != "" {
		return errors.New("over ssh the radio would play on the far machine, so it stays off")
	}
	radio, stations := &w.shared.radio, sound.Stations()
	for _, name := range slices.Sorted(maps.Keys(w.settings.Config.Stations)) {
		stations = append(stations, sound.Station{Name: name, URL: w.settings.Config.Stations[name]})
	}
	picker := &dialog.Picker{Title: "Radio", Placeholder: "filter"}
	for _, station := range stations {
		picker.Items = append(picker.Items, w.item(station.Name, station.URL, func() {
			w.later(func(context.Context) {
				err := radio.Play(w.call.Env, station)
				w.locked(func() { w.complain(err) })
			})
		}))
	}
	picker.Items = append(picker.Items, w.item("Off", "", func() { w.later(func(context.Context) { radio.Stop() }) }))
	w.dialog = picker
	return nil
}

// onAir is the radio's word in the status line. A failure is also told, once.
func (w *Workspace) onAir() string {
	status := w.shared.radio.Status()
	if status != w.radio && status.State == sound.Failed {
		w.complain(fmt.Errorf("%s: %s", status.Station.Name, status.Reason))
	}
	switch w.radio = status; status.State {
	case sound.Playing:
		return "♪ " + status.Station.Name
	case sound.Connecting, sound.Failed:
		return fmt.Sprintf("♪ %s (%s)", status.Station.Name, status.State)
	default:
		return ""
	}
}
