package compose

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	composeenv "github.com/compose-spec/compose-go/v2/dotenv"
	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/template"
	"github.com/compose-spec/compose-go/v2/types"
	"github.com/sirupsen/logrus"

	"ggboss/agents/flow/dotenv"
	"ggboss/config"
)

// load reads the user's file as Compose would in the main checkout, where no lane can have changed it.
// It spells the database's service as the file does.
func load(ctx context.Context, c *Config, lane Lane, name string) (*types.Project, *variables, error) {
	logrus.SetOutput(io.Discard) // the library's warnings would land on the screen
	source, err := config.ReadFile(lane.Env.Folder(lane.Root, cmp.Or(c.File, usualFile(lane.Root))))
	if err != nil {
		return nil, nil, fmt.Errorf("read compose.file: %w", err)
	}
	dir := filepath.Dir(source.Path)
	used := &variables{shell: types.NewMapping(lane.Env), open: types.Mapping{"PWD": dir, "COMPOSE_PROJECT_NAME": name}}
	known := used.shell.Clone()
	if dir != lane.Root {
		top, err := dotenv.Read(lane.Root, lane.Env)
		if err != nil {
			return nil, nil, err
		}
		known.Merge(types.NewMapping(top.Only(top.Names()...)))
	}
	if err := (&survey{env: known.Clone()}).file(source.Path); err != nil {
		return nil, nil, err
	}
	var beside types.Mapping
	if info, err := os.Stat(filepath.Join(dir, ".env")); err == nil && !info.IsDir() {
		if beside, err = composeenv.GetEnvFromFile(known, []string{filepath.Join(dir, ".env")}); err != nil {
			// The library's error may quote a secret.
			return nil, nil, fmt.Errorf("%s cannot be read as NAME=VALUE lines", filepath.Join(dir, ".env"))
		}
	}
	used.all = known.Merge(beside)
	read := func(profiles []string) (*types.Project, error) {
		details := types.ConfigDetails{WorkingDir: dir, ConfigFiles: []types.ConfigFile{{Filename: source.Path, Content: source.Text}}, Environment: used.all.Clone()}
		return loader.LoadWithContext(ctx, details, func(o *loader.Options) {
			o.SetProjectName(name, true)
			// The library is held at 2.6.2, whose successors add 7 ms to every start of ggboss. Its schema lacks the newest keys, so docker validates.
			o.SkipResolveEnvironment, o.SkipValidation, o.Profiles = true, true, profiles
			o.Interpolate.Substitute = func(text string, mapping template.Mapping) (string, error) {
				return template.Substitute(text, func(name string) (string, bool) { return used.lookup(name, mapping) })
			}
		})
	}
	profiles := strings.FieldsFunc(lane.Env.Get("COMPOSE_PROFILES"), func(r rune) bool { return r == ',' || r == ' ' })
	project, err := read(profiles)
	if err == nil {
		c.DBService, _ = config.Spelled(maps.Keys(project.AllServices()), c.DBService)
	}
	if err == nil && project.DisabledServices[c.DBService].Profiles != nil {
		project, err = read(slices.Concat(profiles, project.DisabledServices[c.DBService].Profiles[:1]))
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", source.Path, err)
	}
	if _, found := project.Services[c.DBService]; !found {
		return nil, nil, fmt.Errorf("%s has no service %q; set compose.dbService to one of %s", source.Path, c.DBService, strings.Join(project.ServiceNames(), ", "))
	}
	used.noteImplied(project)
	// Anchors have been expanded, so the x- sections that held them are of no more use.
	project.Extensions = nil
	return project, used, nil
}

func usualFile(root string) string {
	for _, name := range []string{"compose.yaml", "compose.yml", "docker-compose.yaml"} {
		if _, err := os.Stat(filepath.Join(root, name)); err == nil {
			return name
		}
	}
	return "docker-compose.yml"
}
