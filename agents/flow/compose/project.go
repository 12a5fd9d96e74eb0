package compose

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// These types are the parts of Compose's resolved config that a lane's copy changes. The rest passes through.
// Their texts are as Compose prints them, with each $ doubled.

type rest map[string]yaml.Node

type project struct {
	Name     string              `yaml:"name"`
	Services map[string]*service `yaml:"services"`
	Volumes  map[string]resource `yaml:"volumes,omitempty"`
	Networks map[string]resource `yaml:"networks,omitempty"`
	Secrets  map[string]*content `yaml:"secrets,omitempty"`
	Configs  map[string]*content `yaml:"configs,omitempty"`
	Rest     rest                `yaml:",inline"`
}

// resource is a volume or a network. It has no rest, so it loses its driver, its addresses and its being external.
type resource struct {
	Name     string `yaml:"name"`
	Internal bool   `yaml:"internal,omitempty"`
}

type content struct {
	File string `yaml:"file,omitempty"`
	Rest rest   `yaml:",inline"`
}

type service struct {
	Image         string                 `yaml:"image,omitempty"`
	Build         *build                 `yaml:"build,omitempty"`
	ContainerName string                 `yaml:"container_name,omitempty"`
	NetworkMode   string                 `yaml:"network_mode,omitempty"`
	Profiles      []string               `yaml:"profiles,omitempty"`
	Networks      map[string]*attachment `yaml:"networks,omitempty"`
	Ports         []port                 `yaml:"ports,omitempty"`
	Volumes       []*mount               `yaml:"volumes,omitempty"`
	Health        *health                `yaml:"healthcheck,omitempty"`
	Rest          rest                   `yaml:",inline"`
}

type build struct {
	Context string            `yaml:"context"`
	More    map[string]string `yaml:"additional_contexts,omitempty"`
	Tags    []string          `yaml:"tags,omitempty"`
	Rest    rest              `yaml:",inline"`
}

// attachment has no rest, so it loses its fixed addresses.
type attachment struct {
	Aliases []string `yaml:"aliases,omitempty"`
}

type port struct {
	HostIP    string `yaml:"host_ip"`
	Target    int    `yaml:"target"`
	Published string `yaml:"published"`
	Protocol  string `yaml:"protocol"`
}

type mount struct {
	Type     string `yaml:"type"`
	Source   string `yaml:"source,omitempty"`
	Target   string `yaml:"target"`
	ReadOnly bool   `yaml:"read_only,omitempty"`
	Rest     rest   `yaml:",inline"`
}

type health struct {
	Test    []string `yaml:"test,omitempty"`
	Disable bool     `yaml:"disable,omitempty"`
	Rest    rest     `yaml:",inline"`
}

func (p *project) serviceNames() []string { return slices.Sorted(maps.Keys(p.Services)) }

// outline has what a teardown needs, and no value that could be a secret.
func (p *project) outline() *project {
	outline := &project{Name: p.Name, Services: map[string]*service{}, Volumes: p.Volumes, Networks: p.Networks}
	for name, s := range p.Services {
		bare := &service{Image: "none", Networks: map[string]*attachment{}}
		if s.Build != nil {
			bare.Image, bare.Build = "", &build{Context: "/"}
		}
		for key := range s.Networks {
			bare.Networks[key] = nil
		}
		for _, m := range s.Volumes { // Compose drops a volume that no service uses
			if m.Type == "volume" && m.Source != "" {
				bare.Volumes = append(bare.Volumes, &mount{Type: m.Type, Source: m.Source, Target: "/" + m.Source})
			}
		}
		outline.Services[name] = bare
	}
	return outline
}

func escaped(text string) string   { return strings.ReplaceAll(text, "$", "$$") }
func unescaped(text string) string { return strings.ReplaceAll(text, "$$", "$") }
