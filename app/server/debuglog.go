package server

import (
	"log/slog"
	"os"
	"runtime/debug"
	"sync"
)

const maxDebugLog = 8 << 20

// debugLog is the file that a home's servers share. When it is long it is set aside, and one earlier file is kept.
type debugLog struct {
	path string
	mu   sync.Mutex
	file *os.File
}

func (s *Server) openLog() error {
	log := &debugLog{path: s.place.Home.Path("debug.log")}
	s.log = slog.New(slog.NewTextHandler(log, nil)).With("team", s.place.Name)
	return log.open()
}

func (l *debugLog) open() error {
	if info, err := os.Stat(l.path); err == nil && info.Size() > maxDebugLog {
		_ = os.Rename(l.path, l.path+".1") // if this fails, it merely grows on
	}
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_ = l.file.Close()
	l.file = file
	return debug.SetCrashOutput(file, debug.CrashOptions{})
}

func (l *debugLog) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if info, err := l.file.Stat(); err != nil || info.Size() > maxDebugLog {
		_ = l.open() // the write says the same
	}
	return l.file.Write(line)
}
