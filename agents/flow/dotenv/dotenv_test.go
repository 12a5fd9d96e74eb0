package dotenv

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ggboss/config"
)

func read(t *testing.T, text string, shell ...string) (File, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, FileName), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read(dir, shell)
}

func TestTheShellWinsAndBarredNamesAreNeverGiven(t *testing.T) {
	f, err := read(t, "\ufeff# keys\rOPENROUTER_API_KEY=k\r\nexport B=\"x $OPENROUTER_API_KEY\" # why\r\nKEPT=file\r\nEMPTY=file\r\n"+
		"NODE_ENV=test\nPATH=.\nLD_PRELOAD=a\nNODE_OPTIONS=a\nGIT_DIR=a\nGGBOSS_HOME=a\nhttps_proxy=a\nANTHROPIC_BASE_URL=a",
		"KEPT=shell", "EMPTY=")
	want := config.Environment{"B=x k", "NODE_ENV=test", "OPENROUTER_API_KEY=k"}
	if got := f.Only(f.Names()...); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestABadLineIsNamedAndNotQuoted(t *testing.T) {
	for _, bad := range []string{"oops", "C=\"open", "set C=1"} {
		f, err := read(t, "A='two\nlines'\n"+bad+"\nKEY=secret\n")
		if want := f.Path + " line 3: write NAME=VALUE, and close any quote"; fmt.Sprint(err) != want {
			t.Errorf("%s gives %v", bad, err)
		}
	}
}

func TestAVirtualEnvironmentIsNoFile(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, FileName), 0o700); err != nil {
		t.Fatal(err)
	}
	if f, err := Read(dir, nil); err != nil || len(f.Names()) > 0 {
		t.Errorf("got %v, %v", f, err)
	}
}

func TestReferencesThatMultiplyAreRefused(t *testing.T) {
	for _, step := range []string{
		"A=$A$A\n", "export A=\"${A}${A}\" ", "A: $A$A\n", "A=\"$A\nx=$A\"\n", "A=\"\\\\\" #$A$A\"\n", "B=$A$A\nA=$B\n",
	} {
		_, err := read(t, "A=seed\n"+strings.Repeat(step, 22))
		if !strings.Contains(fmt.Sprint(err), "multiply") {
			t.Errorf("%q gives %v", step, err)
		}
	}
	if _, err := read(t, "A=seed\n"+strings.Repeat("B=$A/$A # $B\n# A=$A$A\n", 100)); err != nil {
		t.Errorf("plain references give %v", err)
	}
}
