package e2e

import "testing"

func TestAnEmptyArgumentNeverMeansTheDefault(t *testing.T) {
	s := start(t)
	s.savedSessions()
	s.script("p", "cat")
	sessions := s.listedSessions()
	for _, args := range [][]string{
		{"down", ""}, {"down", " "}, {"down", "--keep-log", "--", ""}, {"drop", "p", "--team", ""}, {"--team=", "drop", "p"},
		{"clean", ""}, {"run", "apply", ""}, {"run", "pr", ""}, {"tasks", "run", ""}, {"compact", ""}, {"up", "", "--detach"},
		{"sessions", "prune", "--older-than", "1d", "-y", "--kind", ""}, {"hitch", "w", "-d", "", "--", "cat"},
		{"-p", "", "--detach"}, {"--resume", "", "--detach"}, {"panel", "--resume", ""}, {"panel", "--agents", ""},
		{"oneshot", "a task", "--check", ""}, {"run-config", "--force", "-o", ""}, {"alias", ""},
	} {
		s.try(args...).exits(2).prints("is empty")
	}
	equal(t, "the sessions", s.listedSessions(), sessions)
	s.status("p")

	s.run("hitch", "q", "-t", "", "--", "sh", "-c", "cat", "")
	s.run("tasks", "add", "work", "a title", "--description", "")
}
