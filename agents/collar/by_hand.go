package collar

import (
	"slices"
	"strings"
)

// Typed lists the commands that start a CLI with a pane, each once.
func (s Set) Typed() (programs []string) {
	for _, cli := range s.outlines() {
		if isWord(cli.Program) && !slices.Contains(programs, cli.Program) {
			programs = append(programs, cli.Program)
		}
	}
	return programs
}

// isWord reports whether any shell takes a text for a function's name.
func isWord(text string) bool {
	return text != "" && text[0] != '-' && strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789_-") == ""
}

// ForTyped returns the collar by which a command that the user has typed becomes an agent, or nil if it should run as it is.
func (s Set) ForTyped(program string, args []string) *Collar {
	all, _ := s.All()
	var found *Collar
	for _, c := range all {
		if c.Program == program && (found == nil || found.Base != "" && c.Base == "") {
			found = c
		}
	}
	if found == nil || found.Pane == nil || !found.Pane.Composer.Known() || !found.Pane.isConversation(args) {
		return nil
	}
	return found
}

// isConversation reports whether arguments open the CLI's own screen. A first word is taken for a subcommand, and a sentence for a prompt.
func (p *Pane) isConversation(args []string) bool {
	others := slices.Concat(p.Batch, p.Reserved, []string{"-h", "--help", "-v", "-V", "--version"})
	for _, arg := range args {
		if flag, _, _ := strings.Cut(arg, "="); slices.Contains(others, flag) {
			return false
		}
	}
	return len(args) == 0 || strings.HasPrefix(args[0], "-") || strings.Contains(args[0], " ") || p.resumesBy(args)
}

func (p *Pane) resumesBy(args []string) bool {
	return len(args) > 0 && len(p.Resume) > 0 && args[0] == p.Resume[0] && !strings.HasPrefix(args[0], "-")
}
