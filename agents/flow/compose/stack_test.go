package compose

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"ggboss/config"
)

const plainFile = "services: {db: {image: postgres, ports: ['5432:5432']}}"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func fails(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

func write(t *testing.T, dir string, files ...string) {
	t.Helper()
	for pair := range slices.Chunk(files, 2) {
		path := filepath.Join(dir, pair[0])
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(pair[1]), 0o644))
	}
}

func count(dir string) int {
	entries, _ := os.ReadDir(dir)
	return len(entries)
}

// standIn is a lane whose docker is testdata/docker. It returns the folder that has one entry for each running stack.
func standIn(t *testing.T, text string) (Lane, string) {
	t.Helper()
	reader := realCompose(t)
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	testdata, _ := filepath.Abs("testdata")
	env := config.Environment{"PATH=" + strings.Join(slices.Concat(debian, []string{os.Getenv("PATH")}), ":")}
	initdb, err := env.LookPath("initdb", "/")
	if err != nil {
		t.Skip("PostgreSQL is not installed")
	}
	initdb, _ = filepath.EvalSymlinks(initdb)
	// Not t.TempDir: the server may run as another user, and a socket's path must be short.
	top, err := os.MkdirTemp("/tmp", "stack")
	must(t, err)
	engine := filepath.Join(top, "e")
	must(t, os.Mkdir(engine, 0o700))
	must(t, os.Chmod(top, 0o755))
	must(t, os.Chmod(engine, 0o777))
	lane := Lane{Root: t.TempDir(), Worktree: t.TempDir(), Run: "R1", ID: "claude", Records: filepath.Join(top, "records")}
	lane.Env = config.Environment{"PATH=" + testdata + ":" + filepath.Dir(initdb) + ":/usr/bin:/bin", "ENGINE=" + engine, "REAL_COMPOSE=" + reader}
	write(t, lane.Root, "docker-compose.yml", text)
	t.Cleanup(func() {
		must(t, Reap(lane.Records, lane.Env))
		equal(t, "stacks left", count(engine), 0)
		equal(t, "records left", count(lane.Records), 0)
		must(t, os.RemoveAll(top))
	})
	return lane, engine
}

func database(t *testing.T, setup string) Config {
	t.Helper()
	var held leases
	port, err := held.take(false, 0)
	must(t, err)
	held.release()
	return Config{DBPortBase: port, URLEnv: "URL", URLTemplate: "postgres://shop@127.0.0.1:{port}/postgres", DBSetup: setup}
}

func TestTwoRunsAtOnceHaveTheirOwnDatabases(t *testing.T) {
	lane, engine := standIn(t, plainFile)
	c := database(t, `psql "$URL" -c "create table t as select $PANGLOSS_DB_PORT"`)
	c.DBPortBase, lane.Index = c.DBPortBase-2, 2
	ctx, cancel := context.WithCancel(t.Context())
	var stacks [2]*Stack
	var group sync.WaitGroup
	for i := range stacks {
		group.Go(func() {
			s, err := Up(ctx, c, lane)
			equal(t, "error", err, nil)
			stacks[i] = s
			t.Cleanup(func() { must(t, s.Down()) })
		})
	}
	group.Wait()
	cancel()
	if t.Failed() {
		return
	}
	must(t, Reap(lane.Records, lane.Env))
	var ports []string
	for _, s := range stacks {
		query := exec.Command("/bin/sh", "-c", `psql "$URL" -Atc "table t"`)
		query.Env = slices.Concat(lane.Env, s.Env)
		output, err := query.Output()
		must(t, err)
		ports = append(ports, strings.TrimSpace(string(output)))
		must(t, s.Down())
	}
	equal(t, "the ports differ", ports[0] != ports[1], true)
	equal(t, "one has base+index", slices.Contains(ports, strconv.Itoa(c.DBPortBase+2)), true)
	equal(t, "stacks", count(engine), 0)
}

func TestAFailedStartLeavesNothing(t *testing.T) {
	for _, test := range []struct {
		setup, noServer, want string
		patience              int
	}{
		{"echo no such table; exit 3", "", "exit 3: no such table", 0},
		{"", "1", "db is not ready after 300ms", 300},
	} {
		lane, engine := standIn(t, plainFile)
		lane.Env = lane.Env.With("NO_SERVER", test.noServer)
		c := database(t, test.setup)
		c.ReadyTimeoutMs = test.patience
		_, err := Up(t.Context(), c, lane)
		fails(t, err, test.want)
		equal(t, "stacks", count(engine), 0)
	}
}

func TestHealthChecksAreAwaitedUntilCancelled(t *testing.T) {
	lane, engine := standIn(t, `services: {db: {image: postgres}, queue: {image: q, healthcheck: {test: 'echo >>$$ENGINE.probes; false'}}}`)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	go func() {
		defer cancel()
		for tick := time.Tick(10 * time.Millisecond); ctx.Err() == nil; <-tick {
			if probes, _ := os.ReadFile(engine + ".probes"); len(probes) >= 2 {
				return
			}
		}
	}()
	s, err := Up(ctx, database(t, ""), lane)
	fails(t, err, "context canceled")
	equal(t, "stacks", count(engine), 0)
	must(t, s.Down())
}

func TestReapRemovesWhatAKilledRunLeft(t *testing.T) {
	if root := os.Getenv("DOOMED_ROOT"); root != "" {
		_, err := Up(t.Context(), database(t, "kill -9 $PPID"), Lane{Root: root, Worktree: root, Env: os.Environ(), Records: os.Getenv("DOOMED_RECORDS")})
		t.Fatal(err)
	}
	lane, engine := standIn(t, plainFile)
	doomed := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	doomed.Env = append(slices.Clone(lane.Env), "DOOMED_ROOT="+lane.Root, "DOOMED_RECORDS="+lane.Records)
	fails(t, doomed.Run(), "killed")
	fails(t, Reap(lane.Records, lane.Env.With("NO_DOWN", "1")), "may still run")
	equal(t, "stacks after the kill", count(engine), 1)
	must(t, Reap(lane.Records, lane.Env))
	equal(t, "stacks", count(engine), 0)
}

func TestABusyPortIsAvoidedAndAProxyIsNotAServer(t *testing.T) {
	proxy, err := net.Listen("tcp4", address(0))
	must(t, err)
	defer func() { _ = proxy.Close() }()
	go func() {
		for conn, err := proxy.Accept(); err == nil; conn, err = proxy.Accept() {
			_ = conn.Close()
		}
	}()
	busy := proxy.Addr().(*net.TCPAddr).Port
	fails(t, listens(busy), "nothing answers")
	var held leases
	defer held.release()
	port, err := held.take(false, busy)
	must(t, err)
	equal(t, "moved", port != busy, true)
}

func TestFilesThatCannotWork(t *testing.T) {
	for text, want := range map[string]string{
		"services: {pg: {image: a}}":                     "dbService to one of pg",
		"services: {db: {image: a, network_mode: host}}": "network_mode: host",
		"services: {db: {image: '${TAG:?name a tag}'}}":  "name a tag",
		"services: [": "compose.yaml",
	} {
		lane := Lane{Root: t.TempDir(), Worktree: t.TempDir(), Records: t.TempDir(), Env: config.Environment{"PATH=" + filepath.Dir(realCompose(t))}}
		write(t, lane.Root, "compose.yaml", text)
		_, err := Up(t.Context(), Config{}, lane)
		fails(t, err, want)
		equal(t, "records", count(lane.Records), 0)
	}
}

func TestComposeIsNeeded(t *testing.T) {
	lane := Lane{Root: t.TempDir()}
	write(t, lane.Root, "compose.yaml", plainFile)
	_, err := Up(t.Context(), Config{}, lane)
	fails(t, err, "docker is not on the PATH")
}

func realCompose(t *testing.T) string {
	t.Helper()
	path, err := exec.LookPath("docker-compose")
	if err != nil {
		t.Skip(err)
	}
	return path
}
