package compose

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// isolate takes out of a project what two copies of it would share, other than ports.
func isolate(p *project, lane Lane) error {
	// External volumes and networks become private too: a lane must not migrate the user's own data.
	for _, resources := range []map[string]resource{p.Volumes, p.Networks} {
		for key, r := range resources {
			resources[key] = resource{Name: p.Name + "_" + key, Internal: r.Internal}
		}
	}
	for _, contents := range []map[string]*content{p.Secrets, p.Configs} {
		for _, c := range contents {
			c.File = lane.own(c.File)
		}
	}
	builds, named := map[string]*build{}, map[string]string{}
	for name, s := range p.Services {
		if s.Build != nil && s.Image != "" {
			builds[s.Image] = s.Build
		}
		named["container:"+s.ContainerName] = "service:" + name
	}
	for name, s := range p.Services {
		if s.NetworkMode == "host" {
			return fmt.Errorf("the service %s has network_mode: host, so its ports cannot be moved for each lane; publish them with ports", name)
		}
		s.NetworkMode = cmp.Or(named[s.NetworkMode], s.NetworkMode)
		for key, network := range s.Networks {
			if s.ContainerName != "" { // other services may reach it by that name
				s.Networks[key] = &attachment{Aliases: append(cmp.Or(network, &attachment{}).Aliases, s.ContainerName)}
			}
		}
		// Under a fixed tag, one lane would run another's code.
		if s.Build = cmp.Or(s.Build, builds[s.Image]); s.Build != nil {
			s.Image, s.Build.Tags = "", nil
		}
		s.ContainerName, s.Profiles = "", nil
		lane.movePaths(s)
	}
	return nil
}

func (l Lane) movePaths(s *service) {
	if s.Build != nil {
		s.Build.Context = l.own(s.Build.Context)
		for name, path := range s.Build.More {
			s.Build.More[name] = l.own(path)
		}
	}
	for _, m := range s.Volumes {
		moved, inside := l.twin(unescaped(m.Source))
		if m.Type != "bind" || !inside {
			continue
		}
		// An uncommitted folder that a service writes to is data, and each lane starts with none.
		info, err := os.Stat(unescaped(m.Source))
		input := err == nil && (!info.IsDir() || m.ReadOnly || strings.Contains(m.Target, "initdb"))
		if input && l.own(m.Source) != escaped(moved) {
			m.ReadOnly = true
		} else {
			m.Source = escaped(moved)
		}
	}
}

// twin returns the place in the worktree that matches a path in the main checkout.
func (l Lane) twin(path string) (string, bool) {
	relative, err := filepath.Rel(l.Root, path)
	// A worktree may lie under the main checkout.
	if err != nil || !filepath.IsLocal(relative) || strings.HasPrefix(path+"/", filepath.Clean(l.Worktree)+"/") {
		return path, false
	}
	return filepath.Join(l.Worktree, relative), true
}

// own returns the lane's copy of a path, or the path itself if it has none.
func (l Lane) own(path string) string {
	moved, _ := l.twin(unescaped(path))
	if _, err := os.Stat(moved); err != nil {
		return path
	}
	return escaped(moved)
}
