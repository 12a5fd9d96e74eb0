package chat

import (
	"strings"

	"github.com/alecthomas/chroma/v2"

	"ggboss/panes/paint"
	"ggboss/vt"
)

// maxHighlight is the longest code that is coloured. A streaming answer is laid
// out again for each frame.
const maxHighlight = 32 << 10

// Highlight colours code in the theme's own colours.
func Highlight(code, language string, theme paint.Theme) []paint.Line {
	code = strings.ReplaceAll(code, "\t", "    ")
	tokens := []chroma.Token{{Type: chroma.Text, Value: code}}
	if language != "" && len(code) <= maxHighlight {
		if lexer := lexerFor(language); lexer != nil {
			if lexed, err := lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, code); err == nil {
				tokens = lexed.Tokens()
			}
		}
	}
	lines := []paint.Line{nil}
	for _, token := range tokens {
		for i, part := range strings.Split(token.Value, "\n") {
			if i > 0 {
				lines = append(lines, nil)
			}
			lines[len(lines)-1] = lines[len(lines)-1].Add(part, theme.In(tokenColor(token.Type, theme)))
		}
	}
	return lines[:min(len(lines), 1+strings.Count(code, "\n"))] // a lexer may add a last newline
}

func tokenColor(token chroma.TokenType, t paint.Theme) vt.Color {
	switch {
	case token == chroma.KeywordType, token == chroma.NameBuiltin, token == chroma.NameClass:
		return t.Cyan
	case token == chroma.NameFunction, token == chroma.NameAttribute, token == chroma.GenericInserted:
		return t.Green
	case token == chroma.GenericDeleted:
		return t.Red
	case token.InCategory(chroma.Keyword), token.InCategory(chroma.Operator), token == chroma.NameTag:
		return t.Pink
	case token.InSubCategory(chroma.LiteralString):
		return t.Yellow
	case token.InSubCategory(chroma.LiteralNumber):
		return t.Purple
	case token.InCategory(chroma.Comment):
		return t.Muted
	}
	return t.Foreground
}
