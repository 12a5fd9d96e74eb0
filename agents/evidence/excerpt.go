package evidence

import (
	"slices"
	"strings"
)

// Excerpt is what is worth keeping of a command's output: nothing unless it may be a check, and otherwise
// the end, with the earlier lines that tell how it went. It reads just as the whole does.
func Excerpt(command, output string) string {
	const tailBytes, linesOfASign = 2000, 4
	if output == "" || !MayCheck(command) {
		return ""
	}
	var lines []string
	for line := range outputLines(output) {
		lines = append(lines, clipLine(line))
	}
	tail, size := len(lines), 0
	for tail > 0 && size < tailBytes {
		tail--
		size += len(lines[tail]) + 1
	}
	if tail == 0 {
		return strings.Join(lines, "\n")
	}
	var kept []string
	seen := map[signPattern]int{}
	for _, line := range lines[:tail] {
		found, shows := signOf(line)
		seen[found]++
		if shows && (seen[found] == 1 || found.sign == signTestFailed && seen[found] <= linesOfASign) {
			kept = append(kept, line)
		}
	}
	return strings.Join(slices.Concat(kept, []string{"…"}, lines[tail:]), "\n")
}

// clipLine cuts a long line between words, since half a key could not be concealed.
func clipLine(line string) string {
	const longest = 400
	if len(line) <= longest {
		return line
	}
	return line[:strings.LastIndexAny(line[:longest], " \t")+1] + "…"
}
