package worktree

import (
	"context"
	"os"
	"slices"
	"strings"
	"unicode"

	"ggboss/agents/git"
)

// survey is how one part differs from its HEAD. Its paths are from that part's top, and its index is a copy.
type survey struct {
	part
	// changed are the files of HEAD that differ and are there, and deleted those that are not.
	changed, deleted []string
	// added are the files that HEAD lacks, and that git does not ignore.
	added []string
	// ignored are the files that git does not see. A folder stands for all that is in it, and ends in a slash.
	ignored []string
	// inner are the repositories in it whose files are not its own.
	inner []part
	// flattened are the repositories in it that count as plain folders.
	flattened []string
	conflicts []string
	// stagedOnly are the files of which the index has a version that neither HEAD nor the folder has.
	stagedOnly []string
}

// looking says how to survey a folder.
type looking struct {
	// flatten counts the files of a repository that is no submodule as those of the one around it.
	flatten bool
	// trackedOnly leaves out what git does not track.
	trackedOnly bool
	// againstIndex compares the folder with the index, and not with HEAD.
	againstIndex bool
}

// survey looks at the part, and lends the result. It changes nothing.
func (p part) survey(ctx context.Context, how looking, use func(*survey) error) error {
	return p.withIndexCopy(func(p part) error {
		s := &survey{part: p}
		if err := s.readIndex(ctx, how); err != nil {
			return err
		}
		if err := s.readStatus(ctx, how); err != nil {
			return err
		}
		return use(s)
	})
}

// surveyAll surveys the part and every repository in it, the outer ones first.
func (p part) surveyAll(ctx context.Context, how looking, use func(*survey) error) error {
	return p.survey(ctx, how, func(s *survey) error {
		if err := use(s); err != nil {
			return err
		}
		for _, inner := range s.inner {
			if err := inner.surveyAll(ctx, how, use); err != nil {
				return err
			}
		}
		return nil
	})
}

// readIndex finds the submodules, and takes off the marks that would hide an edit from git status.
func (s *survey) readIndex(ctx context.Context, how looking) error {
	entries, err := s.list(ctx, "ls-files", "-z", "-v", "--stage")
	if err != nil {
		return err
	}
	var hidden, links []string
	for _, entry := range entries {
		about, name, _ := strings.Cut(entry, "\t")
		mark, mode := rune(about[0]), strings.Fields(about)[1]
		isSparse := unicode.ToUpper(mark) == 'S'
		if mode == git.SubmoduleMode {
			links = append(links, name)
		} else if isSparse && exists(s.file(name)) || !isSparse && unicode.IsLower(mark) {
			hidden = append(hidden, name)
		}
	}
	for _, flag := range []string{"--no-assume-unchanged", "--no-skip-worktree"} {
		if err := s.updateIndex(ctx, hidden, flag); err != nil {
			return err
		}
	}
	return s.readLinks(ctx, slices.Compact(links), how)
}

// readLinks looks behind the index's links to other repositories. git status sees nothing there.
func (s *survey) readLinks(ctx context.Context, links []string, how looking) error {
	if len(links) == 0 {
		return nil
	}
	registered := s.submoduleNames(ctx)
	var dangling []string
	for _, name := range links {
		inner, isRepository := s.part.inner(name)
		info, err := os.Lstat(s.file(name))
		switch {
		case err == nil && !info.IsDir():
			s.changed = append(s.changed, name)
		case !isFolder(s.file(name)) || isEmpty(s.file(name)):
		case how.flatten && registered[name] == "" && !inner.isLinked():
			dangling = append(dangling, name)
		case isRepository:
			s.inner = append(s.inner, inner)
		default:
			s.ignored = append(s.ignored, name+"/")
		}
	}
	return s.updateIndex(ctx, dangling, "--force-remove")
}

func (s *survey) readStatus(ctx context.Context, how looking) error {
	lenient := s.part
	lenient.settings = slices.Concat(s.settings, s.lenientFilters(ctx))
	args := []string{"status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all", "--untracked-files=no"}
	if !how.trackedOnly {
		args = append(args, "--untracked-files=all", "--ignored=matching")
	}
	for {
		entries, err := lenient.list(ctx, args...)
		if err != nil {
			return err
		}
		nested := s.toFlatten(entries, how)
		if len(nested) == 0 {
			s.sort(entries, how)
			return nil
		}
		if err := s.flatten(ctx, nested); err != nil {
			return err
		}
	}
}

// lenientFilters lets git status go on past a filter that fails. Below the top it also turns off
// those that a repository's own config names, since an agent in a sandbox may have written that.
func (s *survey) lenientFilters(ctx context.Context) (settings []string) {
	entries, _ := s.list(ctx, "config", "-z", "--show-scope", "--name-only", "--get-regexp", `^filter\..*\.`) // it fails with none
	for pair := range slices.Chunk(entries, 2) {
		scope, key := pair[0], pair[len(pair)-1]
		filter := key[:strings.LastIndex(key, ".")+1]
		settings = append(settings, filter+"required=false")
		if s.path != "" && (scope == "local" || scope == "worktree") {
			s.settings = append(s.settings, filter+"clean=", filter+"smudge=", filter+"process=")
		}
	}
	return append(settings, s.settings...)
}

// toFlatten finds the repositories among the untracked files: git status names a folder only if it is one.
func (s *survey) toFlatten(entries []string, how looking) (nested []string) {
	for _, entry := range entries {
		name, isUntracked := strings.CutPrefix(entry, "?? ")
		if how.flatten && isUntracked && strings.HasSuffix(name, "/") && !slices.Contains(s.flattened, name) {
			if inner, _ := s.part.inner(name); !inner.isLinked() {
				nested = append(nested, name)
			}
		}
	}
	return nested
}

// placeholder is a file that is not there. git looks into any folder that the index has a file in.
const placeholder = ".ggboss-placeholder"

func (s *survey) flatten(ctx context.Context, nested []string) error {
	empty, err := s.do(ctx, git.Call{Args: []string{"hash-object", "--stdin"}})
	if err != nil {
		return err
	}
	var entries []string
	for _, name := range nested {
		entries = append(entries, "100644 "+empty+"\t"+name+placeholder)
	}
	s.flattened = append(s.flattened, nested...)
	_, err = s.feed(ctx, entries, "update-index", "-z", "--replace", "--index-info")
	return err
}

// sort reads git status, whose two letters say how the index differs from HEAD, and the folder from the index.
func (s *survey) sort(entries []string, how looking) {
	for _, entry := range entries {
		inIndex, inFolder, name := entry[0], entry[1], entry[3:]
		if how.againstIndex && inFolder == ' ' {
			continue
		}
		isConflict := inIndex == 'U' || inFolder == 'U' || entry[:2] == "AA" || entry[:2] == "DD"
		if isConflict {
			s.conflicts = append(s.conflicts, name)
		} else if strings.ContainsAny(entry[:1], "AMT") && inFolder != ' ' && !how.againstIndex && !strings.HasSuffix(name, placeholder) {
			s.stagedOnly = append(s.stagedOnly, name)
		}
		switch {
		case inIndex == '!':
			s.ignored = append(s.ignored, name)
		case inIndex == '?' && strings.HasSuffix(name, "/"):
			if inner, found := s.part.inner(name); found {
				s.inner = append(s.inner, inner)
			}
		case isConflict && exists(s.file(name)):
			s.changed = append(s.changed, name)
		case isConflict || inIndex == 'D' || inFolder == 'D':
			s.deleted = append(s.deleted, name)
		case inIndex == '?' || inIndex == 'A':
			s.added = append(s.added, name)
		default:
			s.changed = append(s.changed, name)
		}
	}
}
