package main

import "golang.org/x/sys/unix"

// adoptOrphans keeps daemons below this process, where they can be found and ended.
func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }
