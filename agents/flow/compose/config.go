// Package compose gives each lane of a run its own copy of a Docker Compose stack.
package compose

import (
	"cmp"
	"errors"
	"strings"
)

const (
	maxPort  = 65535
	portMark = "{port}"
)

// Config is the compose block of a manifest. A zero field has its default.
type Config struct {
	// File is relative to the main checkout.
	File            string `json:"file,omitempty"`
	DBService       string `json:"dbService,omitempty"`
	DBContainerPort int    `json:"dbContainerPort,omitempty"`
	DBPortBase      int    `json:"dbPortBase,omitempty"`
	URLEnv          string `json:"urlEnv,omitempty"`
	URLTemplate     string `json:"urlTemplate,omitempty"`
	DBSetup         string `json:"dbSetup,omitempty"`
	ReadyTimeoutMs  int    `json:"readyTimeoutMs,omitempty"`
}

// WithDefaults fills the fields that are not set.
func (c Config) WithDefaults() Config {
	c.DBService, c.DBContainerPort = cmp.Or(c.DBService, "db"), cmp.Or(c.DBContainerPort, 5432)
	c.DBPortBase, c.ReadyTimeoutMs = cmp.Or(c.DBPortBase, 5440), cmp.Or(c.ReadyTimeoutMs, 60000)
	return c
}

// Check returns the first key whose value cannot work, and what is wrong with it.
func (c Config) Check() (key string, err error) {
	switch {
	case c.DBContainerPort < 0 || c.DBContainerPort > maxPort:
		return "dbContainerPort", errors.New("must be a port, from 1 to 65535")
	case c.DBPortBase < 0 || c.DBPortBase > maxPort:
		return "dbPortBase", errors.New("must be a port, from 1 to 65535")
	case c.ReadyTimeoutMs < 0 || c.ReadyTimeoutMs > 24*60*60*1000:
		return "readyTimeoutMs", errors.New("must be from 1 to 86400000")
	case strings.ContainsAny(c.URLEnv, "=$ \t\n\x00"):
		return "urlEnv", errors.New("must be the name of a variable, such as DATABASE_URL")
	case c.URLEnv != "" && !strings.Contains(c.URLTemplate, portMark):
		return "urlTemplate", errors.New("must hold {port}, or every lane would use the same database")
	}
	return "", nil
}
