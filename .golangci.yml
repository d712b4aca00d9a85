version: "2"
run:
  timeout: 20m
linters:
  default: standard
  enable:
  - bodyclose
  - copyloopvar
  - durationcheck
  - errorlint
  - gocritic
  - gosec
  - intrange
  - misspell
  - nilerr
  - nilnil
  - nolintlint
  - revive
  - unconvert
  - unparam
  - usestdlibvars
  - usetesting
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    gosec:
      # These flag any file or program that is named by a variable, which is what a command-line tool does.
      excludes: [G204, G304, G702, G703]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/capiflags/capiflags]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
