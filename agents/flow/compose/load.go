package compose

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"ggboss/config"
)

const readTimeout = 30 * time.Second

// source is the user's file in the main checkout, where no lane can have changed it.
type source struct {
	path string
	// envFlags name the .env beside it, and over that the repository's.
	envFlags []string
}

func findSource(c Config, lane Lane) (source, error) {
	s := source{path: lane.Env.Folder(lane.Root, cmp.Or(c.File, usualFile(lane.Root)))}
	if _, err := config.ReadFile(s.path); err != nil {
		return s, fmt.Errorf("read compose.file: %w", err)
	}
	for _, dir := range slices.Compact([]string{filepath.Dir(s.path), lane.Root}) {
		if info, err := os.Stat(filepath.Join(dir, ".env")); err == nil && !info.IsDir() {
			s.envFlags = append(s.envFlags, "--env-file", filepath.Join(dir, ".env"))
		}
	}
	return s, nil
}

func usualFile(root string) string {
	for _, name := range []string{"compose.yaml", "compose.yml", "docker-compose.yaml"} {
		if _, err := os.Stat(filepath.Join(root, name)); err == nil {
			return name
		}
	}
	return "docker-compose.yml"
}

// load has Compose resolve the file, with the database's profile on. It spells the database's service as the file does.
func (s source) load(ctx context.Context, cli compose, c *Config, name string) (*project, error) {
	all, err := s.resolve(ctx, cli, name, "*")
	if err != nil {
		return nil, err
	}
	c.DBService, _ = config.Spelled(maps.Keys(all.Services), c.DBService)
	db := all.Services[c.DBService]
	if db == nil {
		return nil, fmt.Errorf("%s has no service %q; set compose.dbService to one of %s", s.path, c.DBService, strings.Join(all.serviceNames(), ", "))
	}
	profiles := slices.Concat([]string{cli.env.Get(profilesVar)}, db.Profiles[:min(len(db.Profiles), 1)])
	return s.resolve(ctx, cli, name, strings.Trim(strings.Join(profiles, ","), ","))
}

const profilesVar = "COMPOSE_PROFILES"

func (s source) resolve(ctx context.Context, cli compose, name, profiles string) (*project, error) {
	cli.env = cli.env.With("PWD", filepath.Dir(s.path)).With(profilesVar, profiles)
	text, err := cli.pipe(ctx, readTimeout, nil, slices.Concat(s.envFlags, []string{"-p", name, "-f", s.path, "config"})...)
	var p project
	if err == nil {
		err = yaml.Unmarshal(text, &p)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.path, err)
	}
	return &p, nil
}
