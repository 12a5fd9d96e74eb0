package flow

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"ggboss/agents/collar"
	"ggboss/agents/flow/dotenv"
	"ggboss/config"
)

// projectEnv reads the .env of a repository or, outside one, a folder.
// One that cannot be read gives nothing; fusion and doctor say why.
func projectEnv(root, dir string, env config.Environment) dotenv.File {
	file, _ := dotenv.Read(cmp.Or(root, dir), env)
	return file
}

// withNeeds is the environment with the keys from .env that a collar cannot start without.
func (s Seats) withNeeds(cli *collar.Collar) config.Environment {
	if len(cli.Needs) == 0 {
		return s.Env
	}
	root := Locate(context.Background(), s.Dir, s.Env).Dir
	return slices.Concat(s.Env, projectEnv(root, s.Dir, s.Env).Only(cli.Needs...))
}

// agentEnv is the environment of a run's agent: the run's own, less what only its checks may see,
// and with the keys from .env that this one CLI lacks.
func (r *Run) agentEnv(name string) config.Environment {
	env := r.Env.Without(r.ChecksOnly...)
	cli, err := r.Team.Collars.Get(name)
	if err != nil { // the launch reports it
		return env
	}
	keys := projectEnv(r.Repo.Dir, r.Dir, env).Keys(r.Team.Context(), cli, env)
	if _, told := r.toldOfKeys.LoadOrStore(name, true); len(keys) > 0 && !told {
		r.Note("%s gets %s from .env.", name, strings.Join(keys.Names(), ", "))
	}
	return append(env, keys...)
}
