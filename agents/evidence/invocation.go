package evidence

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// invocation is what one command asks a program to do.
type invocation struct {
	runnerSpec
	// program has one name for all the programs of a spec that share their tasks, such as npm and yarn.
	program string
	// name is its verb or task, if it has one.
	name string
	// kind is "" for anything but a check.
	kind checkKind
	// script is set for a file of the project.
	script bool

	dir     string
	targets []string
	// flags has them all, each with one dash and with its value. The next two are some of them.
	flags, narrowed, widened []string
	isDry, isLenient         bool
}

var (
	versioned  = pattern(`^(python|pytest|ruby|php)[\d.]+$`)
	assignment = pattern(`^\w+=`)
	// optionVariable passes flags to a runner from the environment.
	optionVariable = pattern(`^(?:GOFLAGS|MAKEFLAGS|PYTEST_ADDOPTS)=`)
	makeFlags      = pattern(`^-[Bbeiknqrstw]{2,}$`)
)

func programName(word string) string { return versioned().ReplaceAllString(path.Base(word), "$1") }

func specOf(program string) (runnerSpec, bool) {
	specs := runnerSpecs()
	i := slices.IndexFunc(specs, func(spec runnerSpec) bool { return spec.programs.has(program) })
	if i < 0 {
		return runnerSpec{}, false
	}
	return specs[i], true
}

// invocations reads a command. There is one for each task that it names, and always at least one.
func invocations(words, env []string) []invocation {
	if inner := unwrapped(words); inner != nil {
		return invocations(inner, slices.Concat(env, words[:len(words)-len(inner)]))
	}
	program, args := programName(words[0]), slices.Clone(words[1:])
	if slices.ContainsFunc(args, wordSet("--help -h --version help").has) {
		return []invocation{{program: program, name: "help"}}
	}
	if i := slices.Index(args, "--test"); i >= 0 && interpreters.has(program) {
		program, args = "node:test", slices.Delete(args, i, i+1)
	}
	spec, known := specOf(program)
	if !known {
		return []invocation{scriptInvocation(words)}
	}
	for _, entry := range env {
		if name := optionVariable().FindString(entry); name != "" {
			args = append(args, strings.Fields(entry[len(name):])...)
		}
	}
	base := invocation{runnerSpec: spec, program: program, kind: spec.kind}
	if spec.tasks {
		base.program = strings.Fields(string(spec.programs))[0]
	}
	return base.named(base.readArguments(args))
}

// unwrapped is the command that a wrapper runs, or nil.
func unwrapped(words []string) []string {
	program := programName(words[0])
	if i := slices.Index(words, "-m"); program == "python" && i > 0 && i < len(words)-1 {
		return words[i+1:]
	}
	if len(words) > 1 && wordSet("yarn pnpm bun").has(program) {
		if spec, known := specOf(words[1]); known && !spec.tasks {
			return words[1:]
		}
	}
	from := 1
	if launchers.has(program) {
		from = slices.IndexFunc(words, launching.has) + 1
		if spec, _ := specOf(program); from == 0 || spec.tasks && words[from-1] == "run" {
			return nil
		}
	} else if !wrappers.has(program) {
		return nil
	}
	for i := from; i < len(words); i++ {
		word, name := words[i], programName(words[i])
		_, known := specOf(name)
		isValue := wordSet("--with -p --package").has(words[i-1]) || assignment().MatchString(word)
		if !isValue && (known || interpreters.has(name) || strings.HasPrefix(word, "./") || name == "prettier") {
			return words[i:]
		}
	}
	return nil
}

// scriptInvocation reads a command whose program is not a known runner. A script is a check if its name says so.
func scriptInvocation(words []string) invocation {
	in := invocation{program: programName(words[0]), targets: words[1:]}
	file := words[0]
	if interpreters.has(in.program) {
		at := slices.IndexFunc(in.targets, func(word string) bool { return !strings.HasPrefix(word, "-") })
		if at < 0 || slices.ContainsFunc(in.targets[:at], wordSet("- -c -p --eval").has) || strings.ContainsAny(in.targets[at], " \n(") {
			return in
		}
		in.isDry = slices.ContainsFunc(in.targets[:at], wordSet("-n --check").has)
		file, in.targets = in.targets[at], in.targets[at+1:]
	} else if !strings.Contains(file, "/") || lookers.has(in.program) || plumbing.has(in.program) {
		return in
	}
	in.program, in.script = path.Base(file), true
	in.kind = kindOfName(in.program)
	if folder := path.Base(path.Dir(file)); in.kind == "" && wordSet("test tests ci .ci").has(folder) && strings.HasPrefix(in.program, "run") {
		in.kind = testCheck
	}
	if len(in.targets) > 0 && in.targets[0] == "test" { // as in manage.py test
		in.name, in.kind, in.targets = "test", testCheck, in.targets[1:]
	}
	for _, argument := range in.targets { // what they mean to it is not known
		in.isDry = in.isDry || wordSet("--dry-run --list").has(argument)
		if !harmlessFlag(argument) {
			in.narrowed = append(in.narrowed, argument)
		}
	}
	in.targets = nil
	return in
}

// harmlessFlag is one that changes only how a run is shown, or makes it stricter.
func harmlessFlag(flag string) bool {
	name, _, _ := strings.Cut(strings.Replace(flag, "--", "-", 1), "=")
	return wordSet("-v -vv -q -s -x -verbose -quiet -silent -count -race -timeout -failfast -cover -tb -color -no-color -j").has(name)
}

// readArguments takes in the flags, and returns the other words.
func (in *invocation) readArguments(args []string) (plain []string) {
	if in.program == "make" {
		args = splitMakeFlags(args)
	}
	for i := 0; i < len(args); i++ {
		word := args[i]
		switch {
		case word == "--" || len(plain) == 0 && in.fillers.has(word) && word != "nextest" || strings.HasPrefix(word, "+"):
		case in.many && assignment().MatchString(word):
			in.narrowed = append(in.narrowed, word)
		case !strings.HasPrefix(word, "-"):
			in.isDry = in.isDry || in.dry.has(word)
			plain = append(plain, word)
		default:
			flag, value, hasValue := strings.Cut("-"+strings.TrimLeft(word, "-"), "=")
			takesValue := in.values.has(flag) || in.moves.has(flag) || in.narrows.has(flag) || in.widens.has(flag)
			if takesValue && !hasValue && i+1 < len(args) && (flag != "-j" || strings.Trim(args[i+1], "0123456789") == "") {
				i++
				value = args[i]
			}
			in.readFlag(flag, value)
		}
	}
	return plain
}

// splitMakeFlags turns -sn into -s -n.
func splitMakeFlags(args []string) (split []string) {
	for _, word := range args {
		if !makeFlags().MatchString(word) {
			split = append(split, word)
			continue
		}
		for _, letter := range word[1:] {
			split = append(split, "-"+string(letter))
		}
	}
	return split
}

func (in *invocation) readFlag(flag, value string) {
	whole := strings.TrimSuffix(flag+"="+value, "=")
	switch {
	case in.moves.has(flag):
		in.dir = value
		return
	case in.narrows.has(flag) || in.picks.has(flag):
		in.narrowed = append(in.narrowed, whole)
	case in.widens.has(flag):
		in.widened = append(in.widened, whole)
	}
	in.flags = append(in.flags, whole)
	in.isDry = in.isDry || in.dry.has(flag) || in.dry.has(whole)
	in.isLenient = in.isLenient || in.lenient.has(flag)
}

// named gives an invocation for each verb or task among a command's plain words.
func (in *invocation) named(plain []string) (all []invocation) {
	switch {
	case !in.verbs && !in.tasks:
		in.targets = plain
		return []invocation{*in}
	case len(plain) == 0 && in.program == "make":
		plain = []string{"all"}
	case len(plain) == 0:
		return []invocation{*in}
	case len(plain) > 2 && plain[0] == "workspace":
		in.narrowed, plain = append(in.narrowed, "-workspace="+plain[1]), plain[2:]
	}
	names := plain
	if !in.many {
		names, in.targets = plain[:1], slices.DeleteFunc(slices.Clone(plain[1:]), in.fillers.has)
	}
	for _, name := range names {
		one := *in
		one.name = cmp.Or(map[string]string{"npm t": "test", "cargo t": "test", "cargo nextest": "test"}[in.program+" "+name], name)
		one.kind = one.kindOfVerb()
		all = append(all, one)
	}
	return all
}

func (in *invocation) kindOfVerb() checkKind {
	switch {
	case in.program == "npm" && in.name == "ci":
		return ""
	case in.program == "make" && in.name == "all", in.language == "jvm" && in.name == "package", in.verbs && in.name == "check":
		return buildCheck
	}
	return kindOfName(in.name)
}

// mayCheck reports whether this is a check, or something of the project's own whose output may show that it is.
func (in *invocation) mayCheck() bool { return in.kind != "" || in.script || in.tasks && in.name != "" }

// general is set for a task or a script that stands for all of a project's checks of its kind.
func (in *invocation) general() bool {
	name := strings.TrimSuffix(cmp.Or(in.name, in.program), path.Ext(in.program))
	return (in.tasks || in.script) && wordSet("test tests check ci verify lint build all run-tests run_tests runtests test:all test:ci").has(name)
}

// everything reports whether nothing narrows it, within its folder.
func (in *invocation) everything() bool {
	if in.language == "go" {
		return len(in.narrowed) == 0 && (slices.Contains(in.targets, "./...") || in.program == "golangci-lint" && len(in.targets) == 0)
	}
	return len(in.narrowed) == 0 && (len(in.targets) == 0 || slices.Contains(in.targets, ".") || slices.Contains(in.targets, "./..."))
}

// covers reports whether a pass of this shows that another check would pass too. Both dirs are from one root.
func (in *invocation) covers(other *invocation) bool {
	same := in.program == other.program && in.name == other.name
	compiles := in.kind == testCheck && other.kind == buildCheck && other.verbs
	switch {
	case in.kind != other.kind && !compiles && !same, !subset(other.widened, in.widened):
		return false
	case same && in.dir == other.dir && subset(in.narrowed, other.narrowed) && slices.Equal(in.targets, other.targets):
		return true
	case same && (in.tasks || in.script):
		return in.dir == other.dir && in.everything()
	case same || compiles && in.program == other.program:
		return subset(in.narrowed, other.narrowed) && in.spans(other)
	case other.tasks || other.general() || in.language != "" && other.language != "" && in.language != other.language:
		return false
	}
	// A runner or a single test file, which the project's own task or runner takes in.
	return (in.general() || other.script && !in.script && !in.tasks) && in.everything() && under(other.dir, in.dir)
}

// spans reports whether the targets hold all of another run's, of the same program.
func (in *invocation) spans(other *invocation) bool {
	outside := func(theirs scope) bool {
		return !slices.ContainsFunc(in.scopes(), func(ours scope) bool {
			return ours.deep && under(theirs.path, ours.path) || ours == theirs
		})
	}
	return !slices.ContainsFunc(other.scopes(), outside)
}

// scope is a file or a folder that a check is run on. A deep one has all that is below it.
type scope struct {
	path string
	deep bool
}

func (in *invocation) scopes() (scopes []scope) {
	targets := in.targets
	if len(targets) == 0 {
		targets = []string{"."}
	}
	for _, target := range targets {
		target, dotted := strings.CutSuffix(strings.ReplaceAll(target, "::", "/"), "/...")
		scopes = append(scopes, scope{path.Join(in.dir, target), dotted || in.language != "go" || in.everything()})
	}
	return scopes
}

// under reports whether a path is a folder or lies in it.
func under(name, folder string) bool {
	return name == folder || strings.HasPrefix(name, folder+"/") || folder == "." && !outside(name)
}

func outside(name string) bool {
	return name == ".." || strings.HasPrefix(name, "../") || path.IsAbs(name)
}

func subset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(one string) bool { return !slices.Contains(all, one) })
}
