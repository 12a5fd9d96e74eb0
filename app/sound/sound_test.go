package sound

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"ggboss/config"
	"ggboss/vt/proc"
)

// parentVar makes the test binary a process that plays a URL and a chime until it is killed.
const parentVar = "GGBOSS_TEST_STATION"

func TestMain(m *testing.M) {
	if address := os.Getenv(parentVar); address != "" {
		Chime(os.Environ(), Done)
		if new(Radio).Play(os.Environ(), Station{URL: address}) == nil {
			_, _ = io.ReadAll(os.Stdin)
		}
		return
	}
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	deadline, poll := time.After(40*time.Second), time.Tick(10*time.Millisecond)
	for !holds() {
		select {
		case <-poll:
		case <-deadline:
			t.Fatal("gave up waiting for", what)
		}
	}
}

// machine has one real player on its PATH, with no sound card behind it.
func machine(t *testing.T, program, mpvConf string) config.Environment {
	path, err := exec.LookPath(program)
	if err != nil {
		t.Skip(program, "is not installed")
	}
	if program == "cvlc" && os.Getuid() == 0 {
		t.Skip("VLC does not run as root")
	}
	dir := t.TempDir()
	null := map[string]string{"mpg123": "-o dummy", "cvlc": "--aout=dummy"}[program] // these two have no file or variable for it
	must(t, os.WriteFile(filepath.Join(dir, program), fmt.Appendf(nil, "#!/bin/sh\nPATH=/usr/bin:/bin exec '%s' %s \"$@\"\n", path, null), 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "mpv.conf"), []byte("ao=null\nreally-quiet\nkeep-open\n"+mpvConf), 0o600))
	return config.Environment{"PATH=" + dir, "HOME=" + dir, "MPV_HOME=" + dir, "TMPDIR=" + t.TempDir(), "SDL_AUDIODRIVER=dummy"}
}

// transmitter serves MP3 silence. A stream is a few seconds at once, and then more as its path says.
type transmitter struct {
	*httptest.Server
	listeners atomic.Int32
}

func transmit(t *testing.T) *transmitter {
	second := bytes.Repeat(append([]byte{0xff, 0xfb, 0x90, 0xc0}, make([]byte, 413)...), 38)
	tx := new(transmitter)
	tx.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tx.listeners.Add(1)
		defer tx.listeners.Add(-1)
		if r.URL.Path == "/gone" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "audio/mpeg")
		send := func(seconds int) {
			_, _ = w.Write(bytes.Repeat(second, seconds))
			_ = http.NewResponseController(w).Flush()
		}
		if r.URL.Path != "/mute" {
			send(5)
		}
		for tick := time.Tick(time.Second); r.URL.Path != "/ends"; {
			select {
			case <-r.Context().Done():
				return
			case <-tick:
			}
			if r.URL.Path == "/live" {
				send(2)
			}
		}
	}))
	t.Cleanup(tx.Close)
	return tx
}

func (tx *transmitter) station(path string) Station { return Station{path, tx.URL + "/" + path} }

// listener follows a radio only through its callback.
type listener struct {
	*testing.T
	Radio
	changed chan struct{}
	played  bool
}

func listen(t *testing.T) *listener {
	l := &listener{T: t, changed: make(chan struct{}, 100)}
	l.Changed = func() { l.changed <- struct{}{} }
	t.Cleanup(l.Stop)
	return l
}

func (l *listener) reaches(state State, reason string) {
	l.Helper()
	for deadline := time.After(40 * time.Second); ; {
		select {
		case <-l.changed:
		case <-deadline:
			l.Fatalf("the radio is %+v, want %s", l.Status(), state)
		}
		status := l.Status()
		if l.played = l.played || status.State == Playing; status.State == state && strings.Contains(status.Reason, reason) {
			return
		} else if status.State == Failed {
			l.Fatalf("the radio is %+v, want %s %s", status, state, reason)
		}
	}
}

func TestRadio(t *testing.T) {
	for _, program := range []string{"mpv", "ffplay", "mpg123", "cvlc"} {
		t.Run(program+" plays, switches and stops", func(t *testing.T) {
			t.Parallel()
			env, first, second, l := machine(t, program, ""), transmit(t), transmit(t), listen(t)
			for _, tx := range []*transmitter{first, second} {
				must(t, l.Play(env, tx.station("live")))
				l.reaches(Playing, "")
				if got := l.Status().Station; got != tx.station("live") || tx.listeners.Load() != 1 {
					t.Fatalf("%v plays, and the station has %d listeners", got, tx.listeners.Load())
				}
			}
			l.Stop()
			l.reaches(Off, "")
			until(t, "the players to hang up", func() bool { return first.listeners.Load()+second.listeners.Load() == 0 })
		})
		for path, want := range map[string]struct {
			patience time.Duration
			plays    bool
			reason   string
		}{
			"gone": {0, false, "404"}, "mute": {2 * time.Second, false, "no sound has come"},
			"ends": {0, true, "the stream ended"}, "stalls": {12 * time.Second, true, "no sound has come"},
		} {
			t.Run(program+" on a stream: "+path, func(t *testing.T) {
				t.Parallel()
				if program == "cvlc" && path == "stalls" {
					t.Skip("VLC does not report a stall")
				}
				env, tx, l := machine(t, program, ""), transmit(t), listen(t)
				l.patience = want.patience
				must(t, l.Play(env, tx.station(path)))
				if path == "stalls" {
					l.reaches(Playing, "")
					l.reaches(Connecting, "")
				}
				if l.reaches(Failed, want.reason); l.played != want.plays {
					t.Fatalf("playing was claimed: %t", l.played)
				}
				until(t, "the player to hang up", func() bool { return tx.listeners.Load() == 0 })
			})
		}
	}
}

func TestRadioRefuses(t *testing.T) {
	var radio Radio
	for address, want := range map[string]string{"http://127.0.0.1/": "install mpv", "--version": "needs a URL", "file:///song.mp3": "needs a URL", "": "needs a URL"} {
		err := radio.Play(config.Environment{"PATH=" + t.TempDir()}, Station{"mine", address})
		if err == nil || !strings.Contains(err.Error(), want) || radio.Status().State != Off {
			t.Errorf("%q gives %v and leaves %+v, want %q", address, err, radio.Status(), want)
		}
	}
	for _, station := range Stations() {
		must(t, station.Check())
	}
}

// stuckChimes adds a chime player that records its pid and never ends, and returns the pids so far.
func stuckChimes(t *testing.T, env config.Environment) (pids func() []int) {
	log := filepath.Join(t.TempDir(), "pids")
	must(t, os.WriteFile(filepath.Join(env.Get("PATH"), "afplay"), []byte("#!/bin/sh\necho $$ >>'"+log+"'\nexec /bin/sleep 600\n"), 0o700))
	return func() (pids []int) {
		text, _ := os.ReadFile(log)
		for line := range strings.Lines(string(text)) {
			var pid int
			if _, err := fmt.Sscanln(line, &pid); err == nil {
				pids = append(pids, pid)
			}
		}
		return pids
	}
}

func litter(env config.Environment) int {
	files, _ := os.ReadDir(env.Get("TMPDIR"))
	return len(files)
}

func TestNothingOutlivesAKilledParent(t *testing.T) {
	env, tx := machine(t, "mpv", ""), transmit(t)
	chimes := stuckChimes(t, env)
	self, err := os.Executable()
	must(t, err)
	parent := exec.CommandContext(t.Context(), self)
	parent.Env = env.With(parentVar, tx.station("mute").URL) // with nothing to print, no broken pipe ends the player
	_, err = parent.StdinPipe()
	must(t, err)
	must(t, parent.Start())
	until(t, "both players", func() bool { return tx.listeners.Load() == 1 && len(chimes()) == 1 && litter(env) == 1 })
	must(t, parent.Process.Kill())
	_ = parent.Wait()
	until(t, "both to go", func() bool { return tx.listeners.Load() == 0 && !proc.Alive(chimes()[0]) && litter(env) == 0 })
}

func TestChimesReachThePlayerWhole(t *testing.T) {
	heard := map[string]bool{}
	for _, kind := range []Kind{Done, AllClear} {
		recording := filepath.Join(t.TempDir(), "out.pcm")
		env := machine(t, "mpv", "ao=pcm\nao-pcm-waveheader=no\nao-pcm-file="+recording)
		Chime(env, kind)
		until(t, "the chime to end", func() bool { return !chiming.Load() })
		got, _ := os.ReadFile(recording)
		if want := wav(melody(kind))[44:]; !bytes.HasPrefix(got, want) || len(bytes.Trim(got, "\x00")) == 0 || heard[string(got)] || litter(env) > 0 {
			t.Fatalf("chime %d: mpv decoded %d bytes of %d, and %d files are left", kind, len(got), len(want), litter(env))
		}
		heard[string(got)] = true
	}
}

func TestOverlappingChimesAreDropped(t *testing.T) {
	env := config.Environment{"PATH=" + t.TempDir(), "TMPDIR=" + t.TempDir()}
	chimes := stuckChimes(t, env)
	for round := range 2 {
		for range 20 {
			Chime(env, Done)
		}
		until(t, "a player", func() bool { return len(chimes()) > round })
		player, err := os.FindProcess(chimes()[round])
		must(t, err)
		must(t, player.Kill())
		until(t, "the chime to end", func() bool { return !chiming.Load() })
		if len(chimes()) != round+1 || litter(env) > 0 {
			t.Fatalf("%d bursts started %d players, and left %d files", round+1, len(chimes()), litter(env))
		}
	}
}
