package collar

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

var dotted = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d+(\.\d+)+`) })

func numbersOf(version string) (numbers []int) {
	for part := range strings.SplitSeq(dotted().FindString(version), ".") {
		number, _ := strconv.Atoi(part) // no version at all is then the oldest
		numbers = append(numbers, number)
	}
	return numbers
}

// Drift says that a CLI is newer than any that its collar was tried with, or is "". printed is its answer to --version.
func (c *Collar) Drift(printed string) string {
	if c.Tried == "" || slices.Compare(numbersOf(printed), numbersOf(c.Tried)) <= 0 {
		return ""
	}
	return fmt.Sprintf("%s %s is newer than %s, the last that ggboss was tried with", c.Program, dotted().FindString(printed), c.Tried)
}

// DriftAdvice is what to do about that.
func (c *Collar) DriftAdvice() string { return "run ggboss collar check " + c.Name }
