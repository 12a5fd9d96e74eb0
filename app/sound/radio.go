// Package sound plays the radio and the chimes, through whichever player is installed.
package sound

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"sync"
	"time"

	"ggboss/config"
)

// usualPatience is how long a stream may be silent before it counts as dead. After a
// sixth of that, it no longer counts as playing.
const usualPatience = 30 * time.Second

// Station is a stream of music.
type Station struct{ Name, URL string }

// Stations lists those that are built in. Each is the MP3 stream, which is all that mpg123 plays.
func Stations() []Station {
	return []Station{
		{"SomaFM Groove Salad", "https://ice1.somafm.com/groovesalad-128-mp3"},
		{"SomaFM Drone Zone", "https://ice1.somafm.com/dronezone-128-mp3"},
		{"Radio Paradise Mellow Mix", "https://stream.radioparadise.com/mellow-192"},
		{"lofi beats", "https://ice1.somafm.com/fluid-128-mp3"},
	}
}

// Check refuses a URL that a player could take for an option or a local file.
func (s Station) Check() error {
	if address, err := url.Parse(s.URL); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return fmt.Errorf("the station %s needs a URL that starts with https:// or http://, not %q", s.Name, s.URL)
	}
	return nil
}

// State is what a radio is doing.
type State string

// The states.
const (
	Off        State = "off"
	Connecting State = "connecting"
	Playing    State = "playing"
	Failed     State = "failed"
)

// Status is a radio's state, and the station that it concerns.
type Status struct {
	State   State
	Station Station
	// Reason is why it has Failed.
	Reason string
}

// Radio plays one station at a time. Its zero value is off.
type Radio struct {
	// Changed, if set before the first Play, is called on a goroutine of its own after each change of status.
	Changed func()

	patience time.Duration
	// tuning is held by Play and Stop, and guards end, which returns once the player is gone.
	tuning sync.Mutex
	end    func()

	mu     sync.Mutex
	status Status
}

// Status returns the status as it is now.
func (r *Radio) Status() Status {
	r.mu.Lock()
	defer r.mu.Unlock()
	status := r.status
	status.State = cmp.Or(status.State, Off)
	return status
}

func (r *Radio) set(status Status) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if status != r.status && r.Changed != nil {
		go r.Changed()
	}
	r.status = status
}

// Play starts a station in place of any other, and returns while it is still
// connecting. After an error, what was playing plays on.
func (r *Radio) Play(env config.Environment, station Station) error {
	if err := station.Check(); err != nil {
		return err
	}
	p, err := findPlayer(env)
	if err != nil {
		return err
	}
	r.tuning.Lock()
	defer r.tuning.Unlock()
	if r.end != nil {
		r.end()
	}
	ctx, cancel := context.WithCancel(context.Background())
	var listener sync.WaitGroup
	r.end = func() {
		cancel()
		listener.Wait()
	}
	r.set(Status{State: Connecting, Station: station})
	listener.Go(func() {
		if err := r.listen(ctx, env, p, station); ctx.Err() == nil {
			r.set(Status{Failed, station, err.Error()})
		}
	})
	return nil
}

// Stop returns once the player is gone.
func (r *Radio) Stop() {
	r.tuning.Lock()
	defer r.tuning.Unlock()
	if r.end != nil {
		r.end()
	}
	r.set(Status{})
}

// listen runs a player, keeps the status true to its progress, and returns why it ended.
func (r *Radio) listen(ctx context.Context, env config.Environment, p player, station Station) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	lines, ended := make(chan string), make(chan error)
	go func() {
		ended <- run(ctx, env, append(p.argv, station.URL), "", &lineWriter{each: func(line string) { lines <- line }})
	}()
	patience := cmp.Or(r.patience, usualPatience)
	stalled, dead := time.NewTimer(patience), time.NewTimer(patience)
	var position, complaint string
	for played := false; ; {
		select {
		case line := <-lines:
			switch now := p.position(line); {
			case now == "" && complaint == "" && p.complains(line): // the first is the cause, and the rest follow from it
				complaint = line
			case now == "" || now == position:
			case p.once:
				played, complaint = true, ""
				r.set(Status{State: Playing, Station: station})
				dead.Stop()
				stalled.Stop()
			case position == "": // a player shows its start before any sound
				position = now
			default:
				played, position, complaint = true, now, ""
				r.set(Status{State: Playing, Station: station})
				dead.Reset(patience)
				stalled.Reset(patience / 6)
			}
		case <-stalled.C:
			r.set(Status{State: Connecting, Station: station})
		case <-dead.C:
			cancel(fmt.Errorf("no sound has come for %s", patience))
		case err := <-ended:
			switch name := filepath.Base(p.argv[0]); {
			case ctx.Err() != nil:
				return context.Cause(ctx)
			case played && err == nil:
				return errors.New("the stream ended")
			case complaint != "":
				return fmt.Errorf("%s: %s", name, complaint)
			case err != nil:
				return fmt.Errorf("%s: %w", name, err)
			}
			return errors.New("the stream ended with no sound")
		}
	}
}
