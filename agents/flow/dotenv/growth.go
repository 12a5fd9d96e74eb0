package dotenv

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"ggboss/config"
)

// MaxExpanded is the most that a file's references may add to it, in bytes.
const MaxExpanded = 1 << 20

const blank = `\t\v\f\r \x{85}\x{a0}`

var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$[({]?(\w+)`) })

// statements has a pattern for a comment or a NAME=VALUE, as godotenv and then as Compose tell where a quote ends.
var statements = sync.OnceValue(func() (patterns []*regexp.Regexp) {
	for _, escape := range []string{`\\+[^\\]`, `\\.`} {
		quoted := fmt.Sprintf(`"(?:%[1]s|[^"\\])*"|'(?:%[1]s|[^'\\])*'`, escape)
		statement := fmt.Sprintf(`(?s)[\n%[1]s]*(?:#[^\n]*|([^=:\n]*)[=:][%[1]s]*(%[2]s|[^\n]*))`, blank, quoted)
		patterns = append(patterns, regexp.MustCompile(statement))
	}
	return patterns
})

// References lists the variables that a text refers to as $NAME or ${NAME}.
func References(text string) (names []string) {
	for _, match := range reference().FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

// CheckGrowth refuses a file whose references multiply, as B=$A$A and C=$B$B do. The parsers fill them in
// with no bound, so it adds up the sizes first.
func CheckGrowth(source config.File, shell config.Environment) error {
	for _, pattern := range statements() {
		sizes, added := map[string]int{}, 0
		for _, at := range pattern.FindAllSubmatchIndex(source.Text, -1) {
			if at[2] < 0 {
				continue
			}
			name, value := lastWord(string(source.Text[at[2]:at[3]])), string(source.Text[at[4]:at[5]])
			grown := 0
			for _, other := range References(value) {
				grown += max(sizes[other], len(shell.Get(other)))
			}
			sizes[name] = max(sizes[name], len(value)+grown)
			if added += grown; added > MaxExpanded {
				line := 1 + bytes.Count(source.Text[:at[4]], []byte("\n"))
				return fmt.Errorf("%s line %d: its references to other variables multiply to over %d MiB; write the values out",
					source.Path, line, MaxExpanded>>20)
			}
		}
	}
	return nil
}

// lastWord drops an export before a name.
func lastWord(text string) string {
	words := strings.Fields(text)
	if len(words) == 0 {
		return ""
	}
	return words[len(words)-1]
}
