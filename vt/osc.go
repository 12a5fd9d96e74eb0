package vt

import (
	"encoding/base64"
	"strconv"
	"strings"
)

// Limits in bytes.
const (
	maxLink   = 2048
	maxTitle  = 512
	maxStatus = 16 << 10
)

// Copied is the latest text that a program put on the clipboard.
type Copied struct {
	Serial int
	Text   string
}

// osc runs an operating system command. None is passed to vt10x, whose colour
// overrides would rewrite style ids.
func (t *Terminal) osc(body string, endedByBell bool) {
	t.repeatable = 0
	end := "\x1b\\"
	if endedByBell {
		end = "\a"
	}
	switch command, argument, _ := strings.Cut(body, ";"); command {
	case "0", "2":
		// A clone, or the title would keep all of an overlong string alive.
		t.setTitle(Plain(strings.Clone(argument[:min(len(argument), maxTitle)])))
	case "4":
		t.answerPalette(strings.SplitN(argument, ";", 2*256+1), end)
	case "8":
		t.pen.Link, t.penStale = parseLink(argument), true
	case "10", "11", "12":
		t.answerColors(int(command[1]-'0'), strings.SplitN(argument, ";", 4), end)
	case "52":
		// A query, "?", is not base64, so no pane can read the clipboard.
		_, data, _ := strings.Cut(argument, ";")
		if text, err := base64.StdEncoding.DecodeString(data); err == nil && len(text) > 0 {
			t.copied = Copied{Serial: t.copied.Serial + 1, Text: string(text)}
		}
	case "7501":
		if argument == "?" {
			t.reply("\x1b]7501;?\x1b\\")
		} else if len(argument) <= maxStatus {
			t.effects.Notices = append(t.effects.Notices, Notice{StatusNotice, argument})
		}
	}
}

func (t *Terminal) setTitle(title string) {
	if title != t.title {
		t.title = title
		t.effects.Notices = append(t.effects.Notices, Notice{TitleNotice, title})
	}
}

func (t *Terminal) answerPalette(fields []string, end string) {
	palette := t.options.Palette()
	for ; len(fields) >= 2; fields = fields[2:] {
		if n, err := strconv.ParseUint(fields[0], 10, 8); err == nil && fields[1] == "?" {
			t.reply("\x1b]4;%d;%s%s", n, formatXColor(palette.hex(Indexed(uint8(n)))), end)
		}
	}
}

// answerColors answers OSC 10, 11 and 12, where each further field stands for
// the next command.
func (t *Terminal) answerColors(first int, fields []string, end string) {
	palette := t.options.Palette()
	colors := [...]uint32{palette.Foreground, palette.Background, palette.Foreground}
	for i, field := range fields {
		if n := first + i; n < len(colors) && field == "?" {
			t.reply("\x1b]%d;%s%s", 10+n, formatXColor(colors[n]), end)
		}
	}
}

func parseLink(argument string) Interned {
	params, uri, _ := strings.Cut(argument, ";")
	if uri == "" || len(argument) > maxLink {
		return Interned{}
	}
	return Link(params, uri)
}

// Link makes a hyperlink that is safe to send to any terminal: every byte
// outside printable ASCII is percent-encoded.
func Link(params, uri string) Interned {
	const hex = "0123456789ABCDEF"
	var safe []byte
	for _, b := range []byte(params + ";" + uri) {
		if b > ' ' && b < del {
			safe = append(safe, b)
		} else {
			safe = append(safe, '%', hex[b>>4], hex[b&15])
		}
	}
	return Intern(string(safe))
}
