# The race detector needs a C compiler. The product itself never uses cgo.
RACE := $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)
PINNED := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @google/gemini-cli@0.72.0 @qwen-code/qwen-code@0.24.4 \
	opencode-ai@1.19.5 @github/copilot@1.0.102 @earendil-works/pi-coding-agent@1.11.0
# With VERSIONS=latest, the CLIs are their newest releases, in a folder of their own.
VERSIONS ?= pinned
CLIS := $(if $(filter latest,$(VERSIONS)),$(shell echo $(PINNED) | sed -E 's/@[0-9.]+/@latest/g'),$(PINNED))
# Not under the checkout, since one test runs the CLIs as another user.
CLIS_DIR ?= /var/tmp/ggboss-clis-$(VERSIONS)-$(shell id -u)
WITH_CLIS := GGBOSS_TEST_CLIS=$(CLIS_DIR)/node_modules/.bin
FUZZ_TIME ?= 15s
# The commit whose running teams must be taken over.
RELEASED ?= 6a86bb9
LINT_VERSION := v2.15.0
LINT := .cache/golangci-lint-$(LINT_VERSION)/golangci-lint
GORELEASER_VERSION := 2.11.2
PINNED_GORELEASER := .cache/goreleaser-$(GORELEASER_VERSION)/bin/goreleaser
GORELEASER ?= $(PINNED_GORELEASER)
# The commit's tag, or else a version that is older than any release.
VERSION ?= $(shell git describe --tags --exact-match --match 'v[0-9]*' 2>/dev/null || git log -1 --format=0.0.0-%ct-g%h)

.PHONY: build release run test test-agents test-upgrade fuzz soak clis lint bench bench-messages bench-lanes docs

build:
	CGO_ENABLED=0 go build -trimpath -ldflags=-s -o ggboss .

$(PINNED_GORELEASER):
	micromamba create -y -q -p $(abspath $(@D)/..) --override-channels -c conda-forge goreleaser=$(GORELEASER_VERSION)

# A snapshot needs no remote and publishes nothing.
release: $(filter $(PINNED_GORELEASER),$(GORELEASER))
	$(if $(RELEASE_SOURCE),$(if $(RELEASE_KEY),,$(error A release with a source needs RELEASE_KEY; see docs/install.md)))
	VERSION='$(VERSION:v%=%)' RELEASE_SOURCE='$(RELEASE_SOURCE)' RELEASE_KEY='$(RELEASE_KEY)' $(GORELEASER) release --snapshot --clean $(ARGS)
	$(if $(RELEASE_KEY),minisign -S -m .dist/checksums.txt $(if $(SECRET_KEY),-s '$(SECRET_KEY)') && minisign -V -m .dist/checksums.txt -P '$(RELEASE_KEY)')

run: build
	./ggboss $(ARGS)

test:
	go test $(RACE) -timeout 30m ./...

test-upgrade:
	mkdir -p .cache/$(RELEASED)
	git archive $(RELEASED) | tar -x -C .cache/$(RELEASED)
	cd .cache/$(RELEASED) && go build -buildvcs=false -o ggboss .
	go test -count 1 -run '^TestATeamOfAnEarlierRelease' ./app/e2e -released $(abspath .cache/$(RELEASED)/ggboss)

# Go fuzzes one target at a time. FUZZ=NAME picks some.
fuzz:
	@git grep --untracked -o '^func Fuzz$(FUZZ)[A-Za-z]*' -- '*_test.go' | while IFS=': ' read -r file _ name; do \
		echo "$$name"; \
		go test "./$${file%/*}" -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZ_TIME) -fuzzminimizetime 1x $(ARGS) || exit; \
	done

clis:
	npm install --silent --no-audit --no-fund --save-exact --prefix $(CLIS_DIR) $(CLIS)

test-agents: clis
	$(WITH_CLIS) go test -tags agents -count 1 -parallel 1 -timeout 60m -run '^TestReal' -v ./app/e2e

$(LINT):
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

lint: $(LINT)
	$(LINT) run
	go vet -tags agents ./...
	GOOS=darwin go vet -tags agents ./...

bench: build
	go run ./app/e2e/bench --ggboss ./ggboss $(ARGS)

bench-messages: clis
	$(WITH_CLIS) go test -tags agents -timeout 60m -run '^$$' -bench Messages -benchtime 1x ./app/e2e

bench-lanes:
	go test -timeout 60m -run '^$$' -bench '^BenchmarkLanes' -benchtime 1x ./app/e2e

docs:
	go test ./app/e2e -count 1 -run '^TestDocs' -update

# About 45 minutes. SOAK=Kills runs one part.
soak:
	go test -timeout 90m -run '^$$' -bench '^BenchmarkSoak$(SOAK)' -benchtime 1x ./app/e2e $(ARGS)
