package teamcmd

import (
	"context"
	"fmt"
	"os"
	"runtime"

	"ggboss/app/command"
	"ggboss/app/update"
)

// Restart hands a running team to the caller's binary.
type Restart struct {
	Force bool `help:"Let the server of an earlier release interrupt its workflows."`
}

// Do implements Command. The server that gets it leaves, and so the caller asks its successor.
func (r *Restart) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	if self, _ := os.Executable(); c.Again && self != c.Program {
		return nil, fmt.Errorf("%s could not take the team over, so %s has it again; see debug.log", c.Program, self)
	} else if c.Again {
		return (&Server{}).Do(ctx, c)
	}
	c.Host.Restart(c.Program)
	return nil, nil
}

// Server describes a team's server.
type Server struct{}

// ServerInfo is the result of info and of restart.
type ServerInfo struct {
	Team    string `json:"team"`
	PID     int    `json:"pid"`
	Version string `json:"version"`
	Program string `json:"program"`
	Agents  int    `json:"agents"`
	// HeapBytes is the memory that is in use after a collection.
	HeapBytes   uint64 `json:"heapBytes"`
	Goroutines  int    `json:"goroutines"`
	Descriptors int    `json:"descriptors"`
}

// Text implements Result.
func (s ServerInfo) Text() string {
	return fmt.Sprintf("The team %s runs on ggboss %s (%s), pid %d.\nAgents: %d. Heap: %d MiB. Goroutines: %d. Open files: %d.",
		s.Team, s.Version, s.Program, s.PID, s.Agents, s.HeapBytes>>20, s.Goroutines, s.Descriptors)
}

// Do implements Command.
func (*Server) Do(_ context.Context, c *command.Call) (command.Result, error) {
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	self, err := os.Executable()
	open, _ := os.ReadDir("/dev/fd") // where there is none, the count is 0
	return ServerInfo{c.Place.Name, os.Getpid(), ThisBuild().Version, self, len(c.Team.State().Agents), memory.HeapAlloc, runtime.NumGoroutine(), len(open)}, err
}

// Version prints the version.
type Version struct{}

// Build is what a binary was built from.
type Build struct {
	Version string `json:"version"`
	Go      string `json:"go"`
}

// ThisBuild describes the running binary.
func ThisBuild() Build { return Build{update.Version(), runtime.Version()} }

// Text implements Result.
func (b Build) Text() string { return "ggboss " + b.Version }

// Do implements Command.
func (*Version) Do(context.Context, *command.Call) (command.Result, error) { return ThisBuild(), nil }
