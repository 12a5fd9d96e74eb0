package sound

import (
	"bytes"
	"errors"
	"runtime"
	"strings"

	"ggboss/config"
	"ggboss/vt"
)

// player is a program that plays a stream. One that runs may still be silent, so
// each is made to report its progress.
type player struct {
	argv []string
	// position returns how far a line of output says that play has come, or "".
	position func(line string) string
	// once marks a player that reports only that play has begun, so a stall goes unseen.
	once bool
	// complains reports whether a line of output is an error.
	complains func(line string) bool
}

func players() []player {
	vlc := func(name string) player {
		return player{
			argv: []string{name, "--intf=dummy", "--no-video", "--play-and-exit", "--no-loop", "--no-repeat", "--verbose=2"}, once: true,
			position: func(line string) string { return word(line, "Decoder wait done in") },
			// Its interfaces report errors that do no harm. Its refusal to run as root has no tag.
			complains: func(line string) bool {
				return strings.Contains(line, " error: ") && !strings.Contains(line, "interface") || strings.HasPrefix(line, "VLC is not")
			},
		}
	}
	return []player{
		{
			// The flags override whatever in a user's mpv.conf would hide the status or outlast the stream.
			argv: []string{
				"mpv", "--no-video", "--force-window=no", "--ytdl=no", "--idle=no", "--keep-open=no", "--pause=no", "--loop-file=no", "--loop-playlist=no",
				"--terminal=yes", "--input-terminal=no", "--quiet=no", "--really-quiet=no", "--msg-level=all=error,ffmpeg=warn,statusline=status", "--term-status-msg=position ${time-pos:}",
			},
			position: func(line string) string { return word(line, "position ") }, complains: func(line string) bool { return !strings.Contains(line, "position") },
		},
		{
			argv: []string{"ffplay", "-nodisp", "-vn", "-autoexit", "-loglevel", "error", "-stats"},
			// Its clock runs on through a stall, so only a frame with audio queued counts.
			position: func(line string) string {
				if queued := word(line, " aq="); queued == "" || strings.HasPrefix(queued, "0") || word(line, "") == "nan" {
					return ""
				}
				return word(line, "")
			},
			complains: func(line string) bool { return !strings.Contains(line, " aq=") },
		},
		{
			argv:      []string{"mpg123", "-v"},
			position:  func(line string) string { return word(line, "> ") },
			complains: func(line string) bool { return strings.Contains(line, "error") },
		},
		vlc("cvlc"), vlc("vlc"),
	}
}

// word returns the first word after a marker, or "".
func word(line, marker string) string {
	_, rest, _ := strings.Cut(line, marker)
	return append(strings.Fields(rest), "")[0]
}

// findPlayer returns the first player that is installed.
func findPlayer(env config.Environment) (player, error) {
	for _, p := range players() {
		if p.argv = installed(env, p.argv); p.argv != nil {
			return p, nil
		}
	}
	hint := "install one, as with sudo apt install mpv or sudo dnf install mpv"
	if runtime.GOOS == "darwin" {
		hint = "install one with brew install mpv"
	}
	return player{}, errors.New("the radio needs mpv, ffplay, mpg123 or vlc, and none is on the PATH; " + hint)
}

const maxLine = 1024

// lineWriter cuts output into lines. A status line ends in a carriage return.
type lineWriter struct {
	each func(line string)
	line []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for _, b := range p {
		if b != '\n' && b != '\r' {
			w.line = append(w.line[:min(len(w.line), maxLine)], b)
		} else if line := bytes.TrimSpace(w.line); len(line) > 0 {
			w.each(vt.Plain(string(line)))
			w.line = w.line[:0]
		}
	}
	return len(p), nil
}
