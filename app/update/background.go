package update

import (
	"cmp"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"ggboss/config"
)

const (
	// OffVar turns background updates off when it has any value.
	OffVar = "GGBOSS_NO_AUTO_UPDATE"

	lockName = "update.lock"
	interval = time.Hour
	// settle lets a workspace start and draw before anything competes with it.
	settle = 2 * time.Second
)

// Schedule starts a background update, if one is due, once a launch has settled.
// The caller runs what it returns before exiting, in case that comes sooner.
func Schedule(place config.Team, env config.Environment) (now func()) {
	// A launch is never failed or interrupted for this; doctor reports the same faults.
	now = sync.OnceFunc(func() { _ = startIfDue(place, env) })
	time.AfterFunc(settle, now)
	return now
}

func startIfDue(place config.Team, env config.Environment) error {
	settings, err := place.Home.Load()
	wanted := Completed(settings.Update)
	if err != nil || !Numbered() || !wanted.Auto || env.Get(OffVar) != "" || wanted.Source == "" || wanted.Key == "" {
		return err
	}
	lock := flock.New(place.Home.Path(lockName))
	defer func() { _ = lock.Close() }()
	// Abs, or a clock that was once set ahead would stop updates until that date.
	if mine, err := lock.TryLock(); !mine || time.Since(Last(place.Home).At).Abs() < interval {
		return err
	}
	self, err := Binary()
	if err = cmp.Or(err, Record{}.Save(place.Home)); err != nil {
		return err
	}
	cmd := exec.Command(self, "update", "--team", place.Name)
	cmd.Env, cmd.Dir, cmd.SysProcAttr = env.With(config.HomeVar, place.Home.Path()), "/", &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return Record{Error: err.Error()}.Save(place.Home)
	}
	go func() { _ = cmd.Wait() }() // or it would linger as a zombie under an attached client
	return nil
}
