//go:build !linux

package main

import "errors"

func adoptOrphans() error {
	return errors.New("this runs only on Linux: it reads CPU and memory through /proc")
}
