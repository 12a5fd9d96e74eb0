package compose

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
)

// isolate takes out of a project what two copies of it would share, other than ports.
func isolate(project *types.Project, lane Lane) error {
	// External volumes and networks become private too: a lane must not migrate the user's own data.
	for key := range project.Volumes {
		project.Volumes[key] = types.VolumeConfig{Name: project.Name + "_" + key}
	}
	for key, network := range project.Networks {
		project.Networks[key] = types.NetworkConfig{Name: project.Name + "_" + key, Internal: network.Internal}
	}
	for key, secret := range project.Secrets {
		secret.File = lane.own(secret.File)
		project.Secrets[key] = secret
	}
	for key, file := range project.Configs {
		file.File = lane.own(file.File)
		project.Configs[key] = file
	}
	builds, named := map[string]*types.BuildConfig{}, map[string]string{}
	for name, service := range project.Services {
		if service.Build != nil && service.Image != "" {
			builds[service.Image] = service.Build
		}
		named["container:"+service.ContainerName] = "service:" + name
	}
	for name, service := range project.Services {
		if service.NetworkMode == "host" {
			return fmt.Errorf("the service %s has network_mode: host, so its ports cannot be moved for each lane; publish them with ports", name)
		}
		service.NetworkMode = cmp.Or(named[service.NetworkMode], service.NetworkMode)
		for key, network := range service.Networks {
			network = cmp.Or(network, &types.ServiceNetworkConfig{})
			network.Ipv4Address, network.Ipv6Address = "", ""
			if service.ContainerName != "" {
				// Other services may reach it by that name.
				network.Aliases = append(network.Aliases, service.ContainerName)
			}
			service.Networks[key] = network
		}
		// Under a fixed tag, one lane would run another's code.
		if service.Build = cmp.Or(service.Build, builds[service.Image]); service.Build != nil {
			service.Image, service.Build.Tags = "", nil
		}
		service.ContainerName, service.Profiles = "", nil
		lane.movePaths(&service)
		project.Services[name] = service
	}
	return nil
}

func (l Lane) movePaths(service *types.ServiceConfig) {
	if build := service.Build; build != nil {
		build.Context = l.own(build.Context)
		for name, path := range build.AdditionalContexts {
			build.AdditionalContexts[name] = l.own(path)
		}
	}
	for i := range service.EnvFiles {
		service.EnvFiles[i].Path = l.own(service.EnvFiles[i].Path)
	}
	for i := range service.Volumes {
		mount := &service.Volumes[i]
		moved, inside := l.twin(mount.Source)
		if mount.Type != types.VolumeTypeBind || !inside {
			continue
		}
		// An uncommitted folder that a service writes to is data, and each lane starts with none.
		info, err := os.Stat(mount.Source)
		input := err == nil && (!info.IsDir() || mount.ReadOnly || strings.Contains(mount.Target, "initdb"))
		if input && l.own(mount.Source) != moved {
			mount.ReadOnly = true
		} else {
			mount.Source = moved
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
	moved, _ := l.twin(path)
	if _, err := os.Stat(moved); err != nil {
		return path
	}
	return moved
}
