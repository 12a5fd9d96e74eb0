package chat

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v2"
)

// The highlighter's own set of lexers would add 3 MB to the binary, and a millisecond to every start of it.
// So the common languages are described here, by what tells them apart at a glance.

type language struct {
	// names has those of code fences, of extensions and of whole files.
	names string
	// comments and quotes are patterns, and keywords and types are lists of words.
	comments, quotes, keywords, types string
	// first are rules that go ahead of all others.
	first []chroma.Rule
}

const (
	slashes, hashes = `//.*|/\*[\s\S]*?\*/`, `(?<!\S)#.*`
	double, single  = `"(\\.|[^"\\\n])*"`, `'(\\.|[^'\\\n])*'`
	quoted          = double + "|" + single
	backticks       = "|`[^`]*`"
	control         = "if else for while do switch case default break continue return true false "
	classes         = control + "class enum new this null try catch finally throw public private protected static void import "
	numerics        = "bool char int long short float double byte "
)

func languages() []language {
	keys := []chroma.Rule{{Pattern: `(` + double + `|^[ \t-]*[\w.-]+)(?=[ \t]*[:=])|^\[.*\]$`, Type: chroma.NameTag}}
	return []language{
		{"go golang", slashes, quoted + backticks, control + "chan const defer fallthrough func go goto import interface map nil package range select struct type var",
			"any bool byte error float32 float64 int int32 int64 rune string uint uint8 uint32 uint64", nil},
		{"js jsx mjs cjs ts tsx javascript typescript", slashes, quoted + backticks,
			classes + "as async await const delete export extends from function implements in instanceof interface let of type typeof undefined var yield",
			"any boolean never number string unknown", nil},
		{"py pyi python", hashes, `"""[\s\S]*?"""|'''[\s\S]*?'''|` + quoted,
			"and as assert async await break class continue def del elif else except False finally for from if import in is lambda None not or pass raise return True try while with yield",
			"bool bytes dict float int list self set str tuple", nil},
		{"rs rust", slashes, double + `|'(\\.|[^'\\\n])'`, control + "as async await const crate dyn enum fn impl in let loop match mod move mut pub ref self struct trait type unsafe use where",
			"bool f32 f64 i32 i64 u8 u32 u64 usize str Option Result Self String Vec", nil},
		{"c h cc cpp hpp c++ cs csharp java kt kotlin swift scala dart php", slashes, quoted,
			classes + "const extends extern final fun func function implements include interface let namespace nullptr override package sizeof struct template typedef using val var",
			numerics + "auto boolean size_t string String unsigned", nil},
		{"rb ruby gemfile ex exs elixir", hashes, quoted, "begin case class def defmodule do else elsif end ensure false if module nil require rescue return self true unless when while yield", "", nil},
		{"sh bash zsh fish shell console makefile make mk dockerfile", hashes, quoted,
			"case do done elif else esac export fi for function if in local return then until while FROM RUN COPY ENV CMD WORKDIR ENTRYPOINT", "",
			[]chroma.Rule{{Pattern: `\$(\w+|\{[^}\n]*\})`, Type: chroma.NameBuiltin}}},
		{"sql", `--.*`, quoted, "(?i:add alter and as by create delete drop from group index insert into join key left limit not null on or order primary select set table update values where)", "", nil},
		{"json jsonc jsonl yaml yml toml ini env", hashes + `|^\s*//.*`, quoted, "true false null", "", keys},
		{"css scss", `/\*[\s\S]*?\*/`, quoted, "", "", keys},
		{"html xml svg vue svelte", `<!--[\s\S]*?-->`, double, "", "", []chroma.Rule{{Pattern: `</?[\w:-]+|/?>`, Type: chroma.NameTag}}},
		{names: "diff patch", first: []chroma.Rule{
			{Pattern: `^\+.*`, Type: chroma.GenericInserted}, {Pattern: `^-.*`, Type: chroma.GenericDeleted}, {Pattern: `^@@.*`, Type: chroma.Comment}, {Pattern: `.+`, Type: chroma.Text},
		}},
	}
}

func (l language) rules() chroma.Rules {
	rules := l.first
	add := func(pattern string, kind chroma.TokenType) {
		if pattern != "" {
			rules = append(rules, chroma.Rule{Pattern: pattern, Type: kind})
		}
	}
	addWords := func(list string, kind chroma.TokenType) {
		if list != "" {
			add(`(`+strings.Join(strings.Fields(list), "|")+`)\b`, kind)
		}
	}
	add(l.comments, chroma.Comment)
	add(l.quotes, chroma.LiteralString)
	addWords(l.keywords, chroma.Keyword)
	addWords(l.types, chroma.KeywordType)
	add(`\d[\w.]*`, chroma.LiteralNumber)
	add(`(?>\w+)(?=\()`, chroma.NameFunction)
	add(`\w+|[ \t]+|[\s\S]`, chroma.Text)
	return chroma.Rules{"root": rules}
}

// lexers compile their patterns when they are first used.
var lexers = sync.OnceValue(func() (all []chroma.Lexer) {
	for _, l := range languages() {
		all = append(all, chroma.MustNewLexer(&chroma.Config{Aliases: strings.Fields(l.names)}, l.rules))
	}
	return all
})

// lexerFor takes a language's name or a file's. It returns nil for one that it does not know.
func lexerFor(name string) chroma.Lexer {
	name = strings.ToLower(name)
	if extension := path.Ext(name); extension != "" {
		name = extension[1:]
	}
	for _, lexer := range lexers() {
		if slices.Contains(lexer.Config().Aliases, name) {
			return lexer
		}
	}
	return nil
}
