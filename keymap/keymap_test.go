package keymap

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"ggboss/vt"
)

func tokenize(input string, chunk func() int) []Event {
	var t Tokenizer
	var events []Event
	for input != "" {
		n := min(chunk(), len(input))
		events, input = append(events, t.Feed([]byte(input[:n]))...), input[n:]
	}
	return append(events, t.Flush()...)
}

func whole() int { return 1 << 30 }

func TestInputIsReadInEveryEncoding(t *testing.T) {
	keys := func(names string) (events []Event) {
		for name := range strings.FieldsSeq(names) {
			events = append(events, mustKey(name))
		}
		return events
	}
	for input, want := range map[string][]Event{
		"aé世\r\t\x7f":                        keys("a é 世 Enter Tab BSpace"),
		"\x02\x1b[98;5u\x1b[27;5;98~":        keys("C-b C-b C-b"),
		"\x1b[13;2u\x1b[27;2;13~\n":          keys("S-Enter S-Enter C-j"),
		"\x1b":                               keys("Esc"),
		"\x1b\x1b":                           keys("Esc Esc"),
		"\x1b\x1b[27u\x1b[A":                 keys("Esc Esc Up"),
		"\x1b\r\x1bé\x1b]x\x1b_y\x1bP\x1b[":  keys("M-Enter M-é M-] x M-_ y M-P M-["),
		"\x1b]1x":                            keys("M-] 1 x"),
		"\x00\x1c\x1b[32;5u\x1b[92;5u":       keys(`C-Space C-\ C-Space C-\`),
		"\x1b[Z\x1b[9;2u":                    keys("BTab S-Tab"),
		"\x1b[27;2;65~\x1b[27;2;63~":         keys("A ?"),
		"\x1b[98;69u\x1b[57414u\x1b[57441u":  keys("C-b Enter"),
		"\x1bOA\x1b[1;5C\x1b[3~\x1b[24;2~":   keys("Up C-Right DC S-F12"),
		"\x1b[?62;22c\x1b[?1u\x1b[97;1:3u":   nil,
		"\x1b[<0;12":                         nil,
		"\x1b[I\x1b[O":                       {Focus(true), Focus(false)},
		"\x1b[<0;3;4M\x1b[<32;5;4M":          {Mouse{X: 2, Y: 3}, Mouse{X: 4, Y: 3, Action: Move}},
		"\x1b[<4;1;1m\x1b[M`!\"":             {Mouse{Action: Release, Mods: Shift}, Mouse{Y: 1, Button: WheelUp}},
		"\x1b[200~a\n\x02d\x1b[A\x1b[201~x":  {Paste{Text: "a\n\x02d\x1b[A"}, Key{Code: 'x'}},
		"\x1b]11;rgb:ff/ff/ff\x1b\\\x1b[99~": {Reply("11;rgb:ff/ff/ff"), Unknown("\x1b[99~")},
	} {
		for _, chunk := range []func() int{whole, func() int { return 1 }} {
			if got := tokenize(input, chunk); !reflect.DeepEqual(got, want) {
				t.Errorf("%q reads as %v, want %v", input, got, want)
			}
		}
	}
}

func TestAPastePastTheLimitIsRefusedWhole(t *testing.T) {
	for size, want := range map[int]bool{MaxPaste: false, MaxPaste + 1: true, 2 * MaxPaste: true} {
		events := tokenize(pasteStart+strings.Repeat("x", size)+pasteEnd+"y", func() int { return 1 << 16 })
		if paste, _ := events[0].(Paste); len(events) != 2 || paste.TooLong != want || (len(paste.Text) == size) == want {
			t.Errorf("%d bytes give %d events, the first of %d bytes", size, len(events), len(paste.Text))
		}
	}
}

func TestKeysAreEncodedAsEachPaneAsked(t *testing.T) {
	modes := []vt.InputModes{{}, {CursorKeys: true, OtherKeys: 1}, {OtherKeys: 2}, {KittyFlags: 1}, {KittyFlags: 8 | 16}}
	for name, want := range map[string]string{
		"a":       "a a a a ^[97;1;97u",
		"A":       "A A A A ^[97;2;65u",
		"Enter":   "\r \r \r \r ^[13u",
		"S-Enter": "\r ^[27;2;13~ ^[27;2;13~ ^[13;2u ^[13;2u",
		"Esc":     "^ ^ ^ ^[27u ^[27u",
		"C-c":     "\x03 \x03 ^[27;5;99~ ^[99;5u ^[99;5u",
		"M-X":     "^X ^X ^[27;4;88~ ^[120;4u ^[120;4u",
		"C-Space": "\x00 \x00 ^[27;5;32~ ^[32;5u ^[32;5u",
		"BTab":    "^[Z ^[Z ^[Z ^[9;2u ^[9;2u",
		"Up":      "^[A ^OA ^[A ^[A ^[A",
		"C-End":   "^[1;5F ^[1;5F ^[1;5F ^[1;5F ^[1;5F",
		"F3":      "^OR ^OR ^OR ^[13~ ^[13~",
		"NPage":   "^[6~ ^[6~ ^[6~ ^[6~ ^[6~",
	} {
		var got []string
		for _, m := range modes {
			got = append(got, strings.ReplaceAll(string(mustKey(name).Encode(m)), "\x1b", "^"))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s is sent as %q, want %q", name, got, want)
		}
	}
}

func TestLegacyBytesReachALegacyPaneUnchanged(t *testing.T) {
	for b := range 128 {
		for _, input := range []string{string(rune(b)), "\x1b" + string(rune(b))} {
			var got []byte
			for _, event := range tokenize(input, whole) {
				got = append(got, event.(Key).Encode(vt.InputModes{})...)
			}
			if string(got) != input {
				t.Errorf("%q arrives as %q", input, got)
			}
		}
	}
}

func TestMouseReportsFollowThePanesMode(t *testing.T) {
	drag := Mouse{X: 1, Y: 2, Action: Move}
	for _, c := range []struct {
		mouse Mouse
		modes vt.InputModes
		want  string
	}{
		{Mouse{}, vt.InputModes{}, ""},
		{drag, vt.InputModes{Mouse: vt.MouseButtons, MouseSGR: true}, ""},
		{drag, vt.InputModes{Mouse: vt.MouseDrags, MouseSGR: true}, "\x1b[<32;2;3M"},
		{Mouse{Action: Release}, vt.InputModes{Mouse: vt.MouseButtons}, "\x1b[M#!!"},
	} {
		if got := string(c.mouse.Encode(c.modes)); got != c.want {
			t.Errorf("%+v in %+v is %q, want %q", c.mouse, c.modes, got, c.want)
		}
	}
}

func checkInput(t *testing.T, input string, seed uint64) {
	t.Helper()
	r := rand.New(rand.NewPCG(seed, 0))
	want := tokenize(input, whole)
	if got := tokenize(input, func() int { return 1 + r.IntN(5) }); !reflect.DeepEqual(got, want) {
		t.Fatalf("chunking turns %q from %v into %v", input, want, got)
	}
	for _, event := range want {
		if key, ok := event.(Key); ok && len(key.Encode(vt.InputModes{KittyFlags: r.IntN(32), OtherKeys: r.IntN(3)})) == 0 {
			t.Fatalf("%v is lost", key)
		}
	}
}

func TestChunkingChangesNoInput(t *testing.T) {
	pieces := []string{"\x1b", "\x1b[", "\x1bO", "\x1b]", "1", "27", ";", ":", "<", "u", "~", "M", "A", "世", "\xe4", "\a", "\\", pasteStart, pasteEnd}
	for seed := range uint64(5000) {
		r := rand.New(rand.NewPCG(seed, 1))
		var input strings.Builder
		for range r.IntN(20) {
			input.WriteString(pieces[r.IntN(len(pieces))])
		}
		checkInput(t, input.String(), seed)
	}
}

func FuzzInput(f *testing.F) {
	f.Add("a\x1b[13;2u\x1b[200~x\x1b[201~\x1b[<0;1;1M\x1b]11;rgb:0/0/0\a", uint64(1))
	f.Fuzz(checkInput)
}

func TestRebindingChangesDispatchAndHelp(t *testing.T) {
	table := Default()
	for _, err := range []error{table.SetPrefix("Ctrl+A"), table.Bind(AfterPrefix, "d", ""), table.Bind(AfterPrefix, "q", "detach")} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if _, bound := table.Lookup(AfterPrefix, Key{Code: 'd'}); bound || table.Chord("detach") != "Ctrl-a q" {
		t.Errorf("detach is %s", table.Chord("detach"))
	}
	if rows := table.Help(AfterPrefix); !reflect.DeepEqual(rows[len(rows)-1], HelpRow{[]string{"q"}, []string{"detach"}, "detach"}) {
		t.Errorf("help ends in %v", rows[len(rows)-1])
	}
	if err := table.Bind(InBoss, "Hyper-x", "detach"); err == nil {
		t.Error("an unknown key was accepted")
	}
}

func TestCtrlKeysAndBindingsWorkInAnyLayout(t *testing.T) {
	for input, want := range map[string]string{
		"\x1b[1089;5u": "Ctrl-c", "\x1b[1089::99;5u": "Ctrl-c", "\x1b[1080;5u": "Ctrl-b", "\x1b[12618;5u": "Ctrl-c",
		"\x1b[27;5;968~": "Ctrl-c", "\x1b[3649::99;5u": "Ctrl-c", "\x1b[106::99;5u": "Ctrl-j", "с": "с",
	} {
		if events := new(Tokenizer).Feed([]byte(input)); len(events) != 1 || events[0].(Key).String() != want {
			t.Errorf("%q is %v, want %s", input, events, want)
		}
	}
	for _, layout := range otherLayouts {
		if len([]rune(layout)) != len(qwerty) {
			t.Errorf("%q does not have a place for each key", layout)
		}
	}
	for key, want := range map[rune]string{'в': "detach", 'Д': "land ."} {
		if line, _ := Default().Lookup(AfterPrefix, Key{Code: key}); line != want {
			t.Errorf("%c runs %q, want %q", key, line, want)
		}
	}
}

func TestAMouseReportMayPauseAfterItsFirstTwoBytes(t *testing.T) {
	var tokenizer Tokenizer
	if tokenizer.Feed([]byte("\x1b[")); tokenizer.Patience() != sequenceWait {
		t.Errorf("the rest is awaited for %v", tokenizer.Patience())
	}
}
