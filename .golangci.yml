version: "2"
run:
  build-tags: [agents]
  tests: true
linters:
  default: standard
  enable: [bodyclose, copyloopvar, durationcheck, errorlint, gochecknoinits, gocritic, intrange, misspell, nilerr, nolintlint, predeclared, revive, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
