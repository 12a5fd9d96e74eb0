package e2e

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"aead.dev/minisign"

	"ggboss/app/command"
	"ggboss/app/command/table"
	"ggboss/app/command/teamcmd"
)

// As text, the newer version sorts first.
const oldVersion, newVersion = "1.9.0", "1.10.0"

// outdated is a user with the old version, and a release source in config.toml.
func outdated(t *testing.T) (*session, *releaseServer) {
	s := start(t)
	s.installRelease(oldVersion, "")
	return s, s.releaseServer().configure("")
}

// hasVersion also holds that nothing was left beside the binary.
func (s *session) hasVersion(version string) {
	s.Helper()
	equal(s, "the version", s.run("version").stdout, "ggboss v"+version+"\n")
	equal(s, "the binary's folder", s.shell("ls -A ../opt"), "ggboss\n")
}

func (s *session) lastUpdate() string { return s.read(s.home.Path("update.json")) }

func TestUpdateReplacesTheBinaryBehindALinkAndLeavesTeamsRunning(t *testing.T) {
	s, server := outdated(t)
	server.publishBuild(newVersion)
	s.must(os.Chmod(s.program, 0o750))
	s.run("alias", "bin")
	s.program = s.path("bin/gg")
	s.script("p", "cat")
	pid := s.status("p").PID

	found := decode[teamcmd.Updated](s.run("update", "--check", "--json"))
	equal(t, "the check", fmt.Sprintln(found.Current, found.Latest, found.Available, found.Updated, server.downloads.Load()), "v1.9.0 v1.10.0 true false 0\n")
	s.hasVersion(oldVersion)

	s.run("update").prints(s.path(installed)+" from v1.9.0 to v1.10.0", "old version until ggboss restart")
	s.hasVersion(newVersion)
	s.holds("the files", s.shell("ls -l bin/gg "+installed), "gg -> "+s.path(installed), "-rwxr-x---")
	s.run("keys", "p", "--text", "still here")
	s.shows("p", "still here")
	equal(t, "the pane's pid", s.status("p").PID, pid)

	s.run("update").prints("v1.10.0 is up to date")
	server.publishBuild(oldVersion)
	s.run("update").prints("v1.10.0 is up to date; the newest release is v1.9.0")
	equal(t, "the downloads", server.downloads.Load(), 1)
}

func TestUpdateKeepsTheBinaryWhenAReleaseIsBad(t *testing.T) {
	s, server := outdated(t)
	fails := func(parts ...string) {
		t.Helper()
		equal(t, "stdout", s.try("update", "--json").exits(1).prints(parts...).stdout, "")
		s.hasVersion(oldVersion)
	}
	fails(server.url+"/checksums.txt", "404")
	server.list("checksums.txt", []byte("<html>Please log in</html>"))
	fails("lists no ggboss_VERSION_")
	server.serve("checksums.txt", sends(make([]byte, 1<<20+1)))
	fails("over the limit of 1 MiB")
	server.serve("checksums.txt", http.RedirectHandler("checksums.txt", http.StatusFound).ServeHTTP)
	fails("redirects without end")

	name, archive := server.publishBuild(newVersion)
	corrupt := bytes.Clone(archive)
	corrupt[len(corrupt)/2]++
	server.serve(name, sends(corrupt))
	fails(name + " does not match its checksum")
	server.serve(name, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(len(archive)))
		_, _ = w.Write(archive[:100_000])
	})
	fails("cut off after 100000 bytes")
	server.serve(name, sends(archive[:len(archive)-1]))
	fails("corrupt or incomplete")
	s.holds("doctor", s.diagnosed(1)["last update"], "warn: ", "corrupt or incomplete")

	server.publish(newVersion, s.archiveOf("README.md", "Hello"))
	fails("holds no file named ggboss")
	server.publish(newVersion, s.archiveOf("ggboss", "not a program"))
	fails("does not run here")
	server.publish("2.0.0", archive)
	fails(`says that it is "v1.10.0"`)

	// A good one still installs, through a redirect and whatever the server calls its encoding.
	server.serve("moved", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		sends(archive)(w, r)
	})
	server.serve(server.publish(newVersion, archive), http.RedirectHandler("moved", http.StatusFound).ServeHTTP)
	s.run("update")
	s.hasVersion(newVersion)
	s.holds("doctor", s.diagnosed(1)["last update"], "ok: ", "to v1.10.0")
}

func TestUpdateNeedsATrustedCertificate(t *testing.T) {
	s, server := outdated(t)
	stranger := httptest.NewTLSServer(http.NotFoundHandler())
	defer stranger.Close()
	server.url = stranger.URL
	server.configure("")
	s.try("update").exits(1).prints("certificate")
}

func TestUpdateInAFolderThatCannotBeWritten(t *testing.T) {
	s, server := outdated(t)
	server.publishBuild(newVersion)
	if os.Getuid() == 0 { // who can write anywhere
		const nobody = 65534
		s.must(os.Chmod(filepath.Dir(s.root), 0o755))
		s.user = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	s.must(os.Chmod(s.path("../opt"), 0o555))
	t.Cleanup(func() { s.must(os.Chmod(s.path("../opt"), 0o755)) })
	s.try("update").exits(1).prints("v1.10.0 is out", s.path("../opt")+" cannot be written", "as its owner")
	s.holds("doctor", s.diagnosed(1)["updates"], "warn: ", "cannot be written")
	s.hasVersion(oldVersion)
	equal(t, "the downloads", server.downloads.Load(), 0)
}

func TestTwoUpdatesAtOnceInstallOnce(t *testing.T) {
	s, server := outdated(t)
	release := server.hold(server.publishBuild(newVersion))
	outcomes := make(chan outcome, 2)
	for range 2 {
		go func() { outcomes <- s.try("update", "--json") }()
	}
	server.until("checks", &server.checks, 2)
	server.until("download", &server.downloads, 1)
	release()
	one, other := decode[teamcmd.Updated]((<-outcomes).exits(0)), decode[teamcmd.Updated]((<-outcomes).exits(0))
	equal(t, "whether just one updated", one.Updated != other.Updated, true)
	equal(t, "the downloads", server.downloads.Load(), 1)
	s.hasVersion(newVersion)
}

func TestAKilledUpdateHarmsNothing(t *testing.T) {
	s, server := outdated(t)
	release := server.hold(server.publishBuild(newVersion))
	cmd := s.command(t.Context(), s.program, "update")
	s.must(cmd.Start())
	server.until("download", &server.downloads, 1)
	s.must(cmd.Process.Kill())
	_ = cmd.Wait()
	s.run("version").prints(oldVersion)
	release()
	s.run("update")
	s.hasVersion(newVersion)
}

func TestALaunchUpdatesInTheBackgroundAtMostHourly(t *testing.T) {
	s := start(t)
	server := s.releaseServer()
	s.installRelease(oldVersion, server.url)
	s.holds("doctor", s.diagnosed(1)["updates"], "ok: from "+server.url+" (built in), in the background")
	s.run("config").prints(server.url)
	release := server.hold(server.publishBuild(newVersion))

	s.run("up", "--detach", "--no-lead") // returns, though the download cannot
	server.until("download", &server.downloads, 1)
	release()
	s.untilFile(s.home.Path("update.json"), "to v1.10.0")
	s.hasVersion(newVersion)

	server.configure("")
	before := s.lastUpdate()
	s.run("up", "--detach", "--no-lead")
	equal(t, "the record within the hour", s.lastUpdate(), before)
	for i, age := range []time.Duration{61 * time.Minute, -48 * time.Hour} {
		s.write(s.home.Path("update.json"), fmt.Sprintf(`{"at": %q}`, time.Now().Add(-age).Format(time.RFC3339)))
		s.run("up", "--detach", "--no-lead")
		s.untilFile(s.home.Path("update.json"), "up to date")
		equal(t, "the checks", int(server.checks.Load()), 2+i)
	}
}

func TestAnOpenWorkspaceGoesOnThroughAnUpdate(t *testing.T) {
	s, server := outdated(t)
	server.publishBuild(newVersion)
	w := s.open(small, "up", "-c", "shell").sees("detach")
	s.untilFile(s.home.Path("update.json"), "to v1.10.0")
	w.types("still here").sees("still here")
	s.hasVersion(newVersion)
}

// A launch writes update.json before it starts an update, so no file means that none will come.
func TestBackgroundUpdatesCanBeTurnedOff(t *testing.T) {
	s, server := outdated(t)
	server.publishBuild(newVersion)
	s.script("p", "cat")
	s.run("demo", "--detach")
	s.run("up", "--help")

	s.env = s.env.With("GGBOSS_NO_AUTO_UPDATE", "1")
	s.run("up", "--detach", "--no-lead")
	s.holds("doctor", s.diagnosed(1)["updates"], "ok: from "+server.url+" (config.toml)", "$GGBOSS_NO_AUTO_UPDATE is set")

	s.env = s.env.Without("GGBOSS_NO_AUTO_UPDATE")
	server.configure("auto = false")
	s.run("up", "--detach", "--no-lead")
	s.holds("doctor", s.diagnosed(1)["updates"], "update.auto is false")

	equal(t, "the record and the checks", fmt.Sprint(s.lastUpdate(), server.checks.Load()), "0")
	s.run("update")
	s.hasVersion(newVersion)
}

func TestABuildWithNoSourceFetchesNothing(t *testing.T) {
	s := start(t)
	s.run("up", "--detach", "--no-lead")
	s.try("update").exits(3).prints("no release source", "set source under [update]")
	s.holds("doctor", s.diagnosed(1)["updates"], "warn: this build has no release source")
	equal(t, "the record", s.lastUpdate(), "")

	s.write(s.home.Path("config.toml"), "[update]\nsource = 'ftp://localhost'")
	s.try("update").exits(1).prints("must use https")
	s.holds("doctor", s.diagnosed(1)["config.toml"], "fail: ", "line 2", "must use https")
}

func TestABuildWithNoVersionIsUpdatedOnlyOnRequest(t *testing.T) {
	s := start(t)
	s.installRelease("unnumbered", "")
	s.releaseServer().configure("").publishBuild(newVersion)
	s.run("up", "--detach", "--no-lead")
	equal(t, "the record", s.lastUpdate(), "")
	s.holds("doctor", s.diagnosed(1)["updates"], "no version number")
	s.run("update")
	s.hasVersion(newVersion)
}

func TestTheManPageHasEveryCommand(t *testing.T) {
	s := start(t)
	page := bytes.ReplaceAll([]byte(s.run("help", "--man").prints(".TH GGBOSS 1", `\-\-boss\-model=MODEL`).stdout), []byte(`\-`), []byte("-"))
	for _, row := range table.All().Rows(command.Shell) {
		s.holds("the man page", string(page), `.SS \&ggboss `+cmp.Or(row.Name, "[flags]"))
	}
}

func TestOnlyASignedReleaseIsInstalled(t *testing.T) {
	s, server := outdated(t)
	server.publishBuild(newVersion)
	server.serve("checksums.txt.minisig", http.NotFound)
	s.try("update").exits(1).prints("checksums.txt.minisig", "404")
	server.serve("checksums.txt.minisig", sends(minisign.Sign(signingKey, []byte("another list"))))
	s.try("update").exits(1).prints("not signed for the release key")
	server.publishBuild(newVersion)
	other, _, err := minisign.GenerateKey(nil)
	s.must(err)
	server.configure(fmt.Sprintf("key = %q", other))
	s.try("update").exits(1).prints("not signed for the release key")
	server.configure(`key = "nonsense"`)
	s.try("update").exits(1).prints("minisign public key")
	equal(t, "the downloads", server.downloads.Load(), 0)
	s.hasVersion(oldVersion)
}
