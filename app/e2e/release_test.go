package e2e

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"aead.dev/minisign"
	"go.yaml.in/yaml/v3"
)

// releaseRecipe is the part of .goreleaser.yaml that updates depend on. The tests'
// releases are made from it, so that they fail if it and the updater part ways.
type releaseRecipe struct {
	Builds   []struct{ Ldflags string }
	Archives []releaseName
	Checksum releaseName
}

type releaseName struct {
	Template string `yaml:"name_template"`
}

func (s *session) releaseRecipe(version, source string) (recipe releaseRecipe) {
	s.Helper()
	text, err := os.ReadFile(filepath.Join(checkout, ".goreleaser.yaml"))
	s.must(err)
	filled := strings.NewReplacer("{{ .Version }}", version, "{{ .Os }}", runtime.GOOS, "{{ .Arch }}", runtime.GOARCH, `{{ envOrDefault "RELEASE_SOURCE" "" }}`, source,
		`{{ envOrDefault "RELEASE_KEY" "" }}`, releaseKey.String()).Replace(string(text))
	s.must(yaml.Unmarshal([]byte(filled), &recipe))
	return recipe
}

var releaseKey, signingKey, _ = minisign.GenerateKey(rand.NewChaCha8([32]byte{1})) // that reader never fails

// released holds a function for each release's binary, which builds it once.
var released sync.Map

func (s *session) binaryOf(version, source string) string {
	s.Helper()
	ldflags := s.releaseRecipe(version, source).Builds[0].Ldflags
	path := filepath.Join(tools, fmt.Sprintf("release-%x", sha256.Sum256([]byte(ldflags))))
	once, _ := released.LoadOrStore(path, sync.OnceValue(func() error { return compile(path, "-ldflags="+ldflags) }))
	s.must(once.(func() error)())
	return path
}

// installed is where installRelease puts the binary.
const installed = "../opt/ggboss"

// installRelease makes a copy of a release the session's ggboss. Another process copies it, since
// a file that this one has open when a parallel test forks cannot be run.
func (s *session) installRelease(version, source string) {
	s.Helper()
	s.shell(fmt.Sprintf("mkdir -p ../opt; cat '%s' >%s", s.binaryOf(version, source), installed))
	s.program = s.path(installed)
	s.must(os.Chmod(s.program, 0o755))
}

func (s *session) archiveOf(name, content string) []byte {
	s.Helper()
	var archive bytes.Buffer
	packed, _ := gzip.NewWriterLevel(&archive, gzip.NoCompression) // fails only on a bad level
	files := tar.NewWriter(packed)
	s.must(files.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))}))
	_, err := files.Write([]byte(content))
	s.must(cmp.Or(err, files.Close(), packed.Close()))
	return archive.Bytes()
}

// releaseServer is a release source on loopback.
type releaseServer struct {
	s                 *session
	url               string
	files             sync.Map // from a name to its http.HandlerFunc
	checks, downloads atomic.Int32
}

func (s *session) releaseServer() *releaseServer {
	r := &releaseServer{s: s}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		name := strings.TrimPrefix(request.URL.Path, "/releases/")
		if strings.HasSuffix(name, ".tar.gz") {
			r.downloads.Add(1)
		} else if !strings.HasSuffix(name, ".minisig") {
			r.checks.Add(1)
		}
		if handler, found := r.files.Load(name); found {
			handler.(http.HandlerFunc)(w, request)
		} else {
			http.NotFound(w, request)
		}
	}))
	s.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	r.url = server.URL + "/releases"
	return r
}

// configure names the server in config.toml, with more lines for that table.
func (r *releaseServer) configure(more string) *releaseServer {
	r.s.write(r.s.home.Path("config.toml"), fmt.Sprintf("[update]\nsource = %q\n%s", r.url, more))
	return r
}

func (r *releaseServer) serve(name string, handler http.HandlerFunc) { r.files.Store(name, handler) }

func sends(content []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) }
}

// publish lists an archive, among others that are not to be chosen, and returns its name.
func (r *releaseServer) publish(version string, archive []byte) string {
	recipe := r.s.releaseRecipe(version, "")
	name := recipe.Archives[0].Template + ".tar.gz"
	older := r.s.releaseRecipe("0.0.1", "").Archives[0].Template + ".tar.gz"
	r.serve(name, sends(archive))
	r.list(recipe.Checksum.Template, fmt.Appendf(nil, "%064d  ggboss_99.0.0_plan9_arm.tar.gz\n%x  %s\n%064d  %s\n", 0, sha256.Sum256(archive), name, 0, older))
	return name
}

func (r *releaseServer) list(name string, checksums []byte) {
	r.serve(name+".minisig", sends(minisign.Sign(signingKey, checksums)))
	r.serve(name, sends(checksums))
}

// publishBuild publishes the real program.
func (r *releaseServer) publishBuild(version string) (name string, archive []byte) {
	archive = r.s.archiveOf("ggboss", r.s.read(r.s.binaryOf(version, "")))
	return r.publish(version, archive), archive
}

// hold keeps a download waiting until the function that it returns is called.
func (r *releaseServer) hold(name string, archive []byte) (release func()) {
	gate := make(chan struct{})
	r.serve(name, func(w http.ResponseWriter, request *http.Request) {
		select {
		case <-gate:
			sends(archive)(w, request)
		case <-request.Context().Done():
		}
	})
	return func() { close(gate) }
}

func (r *releaseServer) until(what string, count *atomic.Int32, want int32) {
	r.s.Helper()
	r.s.until(fmt.Sprintf("%d %s", want, what), func() (any, bool) { return count.Load(), count.Load() == want })
}
