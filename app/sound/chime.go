package sound

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"sync/atomic"
	"time"

	"ggboss/config"
)

// Kind is what a chime announces.
type Kind uint8

// The kinds.
const (
	Done     Kind = iota // a worker has finished
	AllClear             // all work has
)

const (
	sampleRate = 44100
	// chimeTime ends a player that hangs, so that it does not block every later chime.
	chimeTime = 10 * time.Second
)

var chiming atomic.Bool

// Chime starts a chime and returns. It does nothing while another sounds, or if it cannot play.
func Chime(env config.Environment, kind Kind) {
	if chiming.CompareAndSwap(false, true) {
		go func() {
			defer chiming.Store(false)
			_ = chime(env, kind) // a chime is not worth an error on screen
		}()
	}
}

func chime(env config.Environment, kind Kind) error {
	for _, argv := range [][]string{
		{"afplay"},
		{"mpv", "--no-terminal", "--no-video", "--force-window=no", "--idle=no", "--keep-open=no", "--pause=no", "--loop-file=no", "--loop-playlist=no"},
		{"ffplay", "-nodisp", "-autoexit", "-loglevel", "quiet"},
		{"paplay"},
		{"aplay", "-q"},
	} {
		if argv = installed(env, argv); argv != nil {
			return playFile(env, argv, wav(melody(kind)))
		}
	}
	return nil
}

// playFile goes through a file because afplay cannot read a pipe.
func playFile(env config.Environment, argv []string, sound []byte) error {
	file, err := os.CreateTemp(env.Get("TMPDIR"), "ggboss-chime-*.wav")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(sound)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), chimeTime)
	defer cancel()
	return run(ctx, env, append(argv, file.Name()), file.Name(), nil)
}

// melody strikes rising notes that ring on like small bells.
func melody(kind Kind) []int16 {
	const apart, ring, attack, volume = 0.11, 0.6, 0.005, 0.22
	pitches := []float64{659.26, 987.77} // E and B
	if kind == AllClear {
		pitches = []float64{523.25, 659.26, 783.99, 1046.5} // C major
	}
	samples := make([]int16, int(sampleRate*(apart*float64(len(pitches)-1)+ring)))
	for i := range samples {
		var level float64
		for n, pitch := range pitches {
			if t := float64(i)/sampleRate - apart*float64(n); t > 0 && t < ring {
				left := 1 - t/ring
				envelope := min(t/attack, 1) * left * left * left // from and to silence, or it would click
				level += envelope * (math.Sin(2*math.Pi*pitch*t) + math.Sin(4*math.Pi*pitch*t)/4)
			}
		}
		samples[i] = int16(level * volume * math.MaxInt16)
	}
	return samples
}

// wav encodes 16-bit mono PCM.
func wav(samples []int16) []byte {
	le, size := binary.LittleEndian, uint32(2*len(samples))
	out := append(le.AppendUint32([]byte("RIFF"), 36+size), "WAVEfmt "...)
	out, _ = binary.Append(out, le, struct { // values of fixed size always encode
		Length           uint32
		PCM, Channels    uint16
		Rate, ByteRate   uint32
		FrameBytes, Bits uint16
	}{16, 1, 1, sampleRate, 2 * sampleRate, 2, 16})
	out, _ = binary.Append(le.AppendUint32(append(out, "data"...), size), le, samples)
	return out
}
