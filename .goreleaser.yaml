# Run by `make release`. app/update relies on the names of the archives and of checksums.txt.
version: 2
project_name: ggboss
dist: .dist

before:
  hooks:
    # Binaries with a bad version or source could never update themselves.
    - sh -c 'echo "$0" | grep -Eqx "((0|[1-9][0-9]*)[.]){2}(0|[1-9][0-9]*)(-[0-9A-Za-z.-]+)?" || { echo "VERSION must be like 1.2.3, not $0"; exit 1; }' "{{ .Version }}"
    - sh -c 'case $RELEASE_SOURCE in "" | https://?* | http://localhost[:/]* | http://127.0.0.1[:/]*) ;; *) echo "RELEASE_SOURCE must be an https URL"; exit 1 ;; esac'
    - mkdir -p .cache/release/completions .cache/release/man
    - env CGO_ENABLED=0 go build -trimpath "-ldflags=-s -X ggboss/app/wire.Release=v{{ .Version }}" -o .cache/release/ggboss .
    - sh -ec 'cd .cache/release;
      ./ggboss help --man >man/ggboss.1;
      ./ggboss completions bash >completions/ggboss.bash;
      ./ggboss completions zsh >completions/_ggboss;
      ./ggboss completions fish >completions/ggboss.fish'

builds:
  - env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: -s -X ggboss/app/wire.Release=v{{ .Version }} -X ggboss/app/update.source={{ envOrDefault "RELEASE_SOURCE" "" }} -X ggboss/app/update.key={{ envOrDefault "RELEASE_KEY" "" }}

archives:
  - formats: [tar.gz]
    name_template: ggboss_{{ .Version }}_{{ .Os }}_{{ .Arch }}
    files:
      - LICENSE
      - README.md
      - docs
      - { src: .cache/release/completions/*, dst: completions }
      - { src: .cache/release/man/*, dst: man }

checksum:
  name_template: checksums.txt
  algorithm: sha256

snapshot:
  version_template: "{{ .Env.VERSION }}"

release:
  disable: true
