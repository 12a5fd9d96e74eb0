package update

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestOnlyLoopbackMayDoWithoutTLS(t *testing.T) {
	// These are only parsed.
	for address, taken := range map[string]bool{
		"https://releases.invalid/ggboss": true, "http://localhost:8000": true, "http://127.0.0.1/a/": true, "http://[::1]:1": true,
		"http://releases.invalid": false, "http://localhost.invalid": false, "http://127.0.0.1.invalid": false, "ftp://localhost": false,
		"file:///srv/releases": false, "/srv/releases": false, "https://": false, "https://me:secret@releases.invalid": false, "https://releases.invalid?key=secret": false,
	} {
		if _, err := ParseSource(address); (err == nil) != taken || err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestARedirectMayNotLeaveTLS(t *testing.T) {
	for _, c := range []struct {
		from, to string
		followed bool
	}{
		{"https://a.invalid", "https://b.invalid", true},
		{"http://localhost", "http://localhost:1", true},
		{"https://a.invalid", "http://a.invalid", false},
		{"https://a.invalid", "http://localhost", false},
		{"http://localhost", "http://a.invalid", false},
	} {
		source, _ := ParseSource(c.from)
		if err := source.checkRedirect(httptest.NewRequest(http.MethodGet, c.to, nil), nil); (err == nil) != c.followed {
			t.Errorf("%s to %s: %v", c.from, c.to, err)
		}
	}
}

func TestAStalledDownloadEnds(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "the start")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	defer server.Close()
	source, _ := ParseSource(server.URL)
	source.silence = 200 * time.Millisecond
	if _, err := source.latest(t.Context()); err == nil || !strings.Contains(err.Error(), "sent nothing for 200ms") {
		t.Fatal(err)
	}
}

func TestAnOversizedBinaryIsNotUnpacked(t *testing.T) {
	var archive bytes.Buffer
	packed := gzip.NewWriter(&archive)
	_ = tar.NewWriter(packed).WriteHeader(&tar.Header{Name: binaryName, Size: maxBinary + 1})
	_ = packed.Close()
	if err := unpack(archive.Bytes(), io.Discard); err == nil || !strings.Contains(err.Error(), "over the limit of 256 MiB") {
		t.Fatal(err)
	}
}
