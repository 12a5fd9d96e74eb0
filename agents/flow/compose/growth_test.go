package compose

import (
	"fmt"
	"strings"
	"testing"
)

func TestFilesThatMultiplyAreRefused(t *testing.T) {
	const db = "services: {db: {image: postgres}}\n"
	aliases, includes := "x-0: &a0 [a]\n", []string{"compose.yaml", db + "include: [0.yml]"}
	for i := range 30 {
		aliases += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
		includes = append(includes, fmt.Sprintf("%d.yml", i), fmt.Sprintf("include: [%d.yml, {path: %[1]d.yml}]", i+1))
	}
	doubling := "a=seed\n" + strings.Repeat("a=${a}${a}\n", 30)
	for name, files := range map[string][]string{
		"aliases":          {"compose.yaml", db + aliases},
		"a later document": {"compose.yaml", db + "---\n" + aliases},
		"includes":         includes,
		"an extended file": {"compose.yaml", "services: {db: {extends: {file: b.yml, service: db}}}", "b.yml", db + aliases},
		".env":             {"compose.yaml", db, ".env", doubling},
		"an included .env": {"compose.yaml", "include: [ops/b.yml]", "ops/b.yml", db, "ops/.env", doubling},
		"env_file":         {"compose.yaml", "services: {db: {image: postgres, env_file: [{path: e}]}}", "e", doubling},
		"one large value":  {"compose.yaml", db + "x-a: " + strings.Repeat("$A", 1000), ".env", "A=" + strings.Repeat("a", 50_000)},
	} {
		lane := Lane{Root: t.TempDir()}
		write(t, lane.Root, files...)
		if _, _, err := load(t.Context(), new(Config{}.WithDefaults()), lane, "p"); !strings.Contains(fmt.Sprint(err), "multiply") {
			t.Errorf("%s gives %v", name, err)
		}
	}
}

func TestAFileInAFolderSeesTheRepositorysVariables(t *testing.T) {
	lane := Lane{Root: t.TempDir()}
	write(t, lane.Root, "ops/c.yml", "services: {db: {image: '${IMAGE}'}}", ".env", "IMAGE=postgres")
	project, _, err := load(t.Context(), new(Config{File: "ops/c.yml", DBService: "DB"}.WithDefaults()), lane, "p")
	must(t, err)
	if image := project.Services["db"].Image; image != "postgres" {
		t.Errorf("the image is %q", image)
	}
}
