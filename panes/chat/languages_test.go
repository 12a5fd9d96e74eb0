package chat

import (
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/chroma/v2"
)

func TestEveryLanguageKeepsItsTextAndColoursItsOwn(t *testing.T) {
	const code = "return \"世界\" // it's\n# note\nSELECT 1\n+new\nkey: `open"
	for _, lexer := range lexers() {
		tokens, err := chroma.Tokenise(lexer, nil, code)
		if got := chroma.Stringify(tokens...); err != nil || strings.TrimSuffix(got, "\n") != code {
			t.Errorf("%s makes %q of it: %v", lexer.Config().Aliases[0], got, err)
		}
	}
	for name, want := range map[string]chroma.Token{
		"main.go": {Type: chroma.Comment, Value: "// it's"}, "Python": {Type: chroma.Comment, Value: "# note"}, "a.tsx": {Type: chroma.Keyword, Value: "return"},
		"sql": {Type: chroma.Keyword, Value: "SELECT"}, "diff": {Type: chroma.GenericInserted, Value: "+new"}, "ci.yml": {Type: chroma.NameTag, Value: "key"},
	} {
		if tokens, _ := chroma.Tokenise(lexerFor(name), nil, code); !slices.Contains(tokens, want) {
			t.Errorf("%s lacks %#v in %#v", name, want, tokens)
		}
	}
}
