package compose

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"ggboss/config"
)

func TestComposeReadsTheGeneratedFile(t *testing.T) {
	program := realCompose(t)
	shop, err := os.ReadFile("testdata/shop.yml")
	must(t, err)
	lane := Lane{Root: filepath.Join(t.TempDir(), "a $b"), Run: "R.1", ID: strings.Repeat("long", 20)}
	lane.Worktree = filepath.Join(lane.Root, ".pangloss", "w")
	lane.Env = config.Environment{"HOME=" + os.Getenv("HOME"), "PASSWORD=hush$: 'one'", "PASSED_ON=hush-two", "RETRIES=7", "FLAGS=--key hush-three"}
	write(t, lane.Root, "ops/shop.yml", string(shop), "ops/cache.yml", "services: {cache: {image: redis, ports: ['6379:6379'], command: [serve, '${CACHE_KEY}']}}",
		"ops/.env", "FROM_FILE=hush-four\nCACHE_KEY=hush-five\nPASSWORD=loses\nTOKEN=hush-seven\nMOTTO=hush-eight", "ops/private.env", "PRIVATE=hush-six", "ops/local.conf", "", "ops/scratch/old", "", "schema/a.sql", "")
	write(t, lane.Worktree, "schema/a.sql", "")

	c, name := Config{File: "ops/shop.yml"}.WithDefaults(), projectName(lane)
	cli := compose{[]string{program}, lane.Env}
	file, err := findSource(c, lane)
	must(t, err)
	project, err := file.load(t.Context(), cli, &c, name)
	must(t, err)
	must(t, isolate(project, lane))
	var held leases
	defer held.release()
	_, others, err := held.publish(project, c, 0)
	must(t, err)
	reread := func(config any) []byte {
		text, err := yaml.Marshal(config)
		must(t, err)
		output, err := cli.pipe(t.Context(), readTimeout, text, append(file.envFlags, "-f", "-", "config", "--format", "json")...)
		must(t, err)
		return output
	}
	outline, output := reread(project.outline()), reread(project)
	equal(t, "a secret is in the outline", strings.Contains(string(outline), "hush"), false)
	equal(t, "the outline's volume", gjson.GetBytes(outline, "volumes.data.name").Str, name+"_data")
	// Compose doubles each $ again in what it prints.
	read := gjson.Parse(strings.ReplaceAll(string(output), "$$", "$"))
	for path, want := range map[string]string{
		"name": name, "volumes.data.name": name + "_data", "volumes.data.external": "", "networks.back.name": name + "_back", "networks.back.ipam.config": "",
		"services.db.container_name": "", "services.db.networks.back.aliases.0": "shop-db", "services.db.networks.back.ipv4_address": "",
		"services.db.image": "postgres:16", "services.db.healthcheck.retries": "7", "services.db.healthcheck.test.1": "pg_isready -U $POSTGRES_USER",
		"services.db.environment.POSTGRES_PASSWORD": "hush$: 'one'",
		"services.db.environment.DSN":               "postgres://shop:hush$: 'one'@db",
		"services.db.environment.PRICE":             "$5",
		"services.db.environment.PASSED_ON":         "hush-two",
		"services.db.environment.FROM_FILE":         "hush-four",
		"services.db.environment.PRIVATE":           "hush-six",
		"services.db.volumes.1.source":              lane.Worktree + "/schema",
		"services.db.volumes.2.source":              lane.Worktree + "/ops/scratch",
		"services.db.volumes.3.source":              lane.Root + "/ops/local.conf",
		"services.db.volumes.3.read_only":           "true",
		"services.web.build.context":                lane.Worktree,
		"services.web.build.args.PASSED_ON":         "hush-two",
		"services.web.image":                        "",
		"services.web.command.2":                    "hush-three",
		"services.cache.command.1":                  "hush-five",
		"services.cache.ports.0.published":          config.Environment(others).Get("PANGLOSS_PORT_CACHE_6379"),
	} {
		equal(t, path, read.Get(path).String(), want)
	}
	equal(t, "the secret", read.Get("secrets.token.environment").String(), "TOKEN")
	published := map[int64]bool{}
	for _, port := range read.Get("services.@values.#.ports|@flatten").Array() {
		equal(t, "address", port.Get("host_ip").String(), loopback)
		equal(t, "moved", slices.Contains([]int64{0, 3000, 3001, 5353, 5432, 6379}, port.Get("published").Int()), false)
		published[port.Get("published").Int()] = true
	}
	equal(t, "distinct ports", len(published), 6)
	equal(t, "the name's length", len(name), maxProject)
}
