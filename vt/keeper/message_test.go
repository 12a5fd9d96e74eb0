package keeper

import (
	"errors"
	"syscall"
	"testing"
)

func TestASendWaitsForRoomForItsDescriptors(t *testing.T) {
	for _, last := range []error{nil, syscall.EPIPE} {
		answers := []error{syscall.EMSGSIZE, syscall.EINTR, syscall.ENOBUFS, last}
		_, err := patiently(func() (int, error) {
			answer := answers[0]
			answers = answers[1:]
			return 0, answer
		})
		if !errors.Is(err, last) || len(answers) > 0 {
			t.Errorf("it ends with %v and %d tries left, want %v", err, len(answers), last)
		}
	}
}
