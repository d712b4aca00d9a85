version: "2"
run:
  timeout: 20m
linters:
  default: standard
  enable:
  - bodyclose
  - copyloopvar
  - depguard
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
    depguard:
      # Imports go one way; docs/architecture.md has the order. Each rule lists
      # the packages of this module that a layer may import.
      rules:
        base:
          list-mode: lax
          files: ["**/api/**", "**/internal/text/**", "**/internal/version/**", "!$test"]
          deny: &ours [{pkg: github.com/capiflags/capiflags, desc: imports go one way}]
          allow: [&api github.com/capiflags/capiflags/api,
            &text github.com/capiflags/capiflags/internal/text,
            &version github.com/capiflags/capiflags/internal/version]
        formats:
          list-mode: lax
          files: ["**/internal/cmdline/**", "**/internal/imageref/**", "**/internal/catalog/**", "**/internal/yamledit/**", "!$test"]
          deny: *ours
          allow: [*api, *text, *version,
            &cmdline github.com/capiflags/capiflags/internal/cmdline,
            &imageref github.com/capiflags/capiflags/internal/imageref,
            &catalog github.com/capiflags/capiflags/internal/catalog,
            &yamledit github.com/capiflags/capiflags/internal/yamledit]
        translate:
          list-mode: lax
          files: ["**/internal/translate/**", "!$test"]
          deny: *ours
          allow: [*api, *text, *version, *cmdline, *imageref, *catalog, *yamledit,
            &translate github.com/capiflags/capiflags/internal/translate]
        workload:
          list-mode: lax
          files: ["**/internal/workload/**", "!$test"]
          deny: *ours
          allow: [*api, *text, *version, *cmdline, *imageref, *catalog, *yamledit, *translate,
            &workload github.com/capiflags/capiflags/internal/workload]
        operator:
          list-mode: lax
          files: ["**/internal/operator/**", "!$test"]
          deny: *ours
          allow: [*api, *text, *version, *cmdline, *imageref, *catalog, *yamledit, *translate, *workload,
            &operator github.com/capiflags/capiflags/internal/operator]
        planner:
          list-mode: lax
          files: ["**/internal/planner/**", "!$test"]
          deny: *ours
          allow: [*api, *text, *version, *cmdline, *imageref, *catalog, *yamledit, *translate, *workload, *operator,
            &planner github.com/capiflags/capiflags/internal/planner]
        render:
          list-mode: lax
          files: ["**/internal/render/**", "!$test"]
          deny: *ours
          allow: [*api, *text, *version, *cmdline, *imageref, *catalog, *yamledit, *translate, *workload, *operator, *planner,
            &render github.com/capiflags/capiflags/internal/render]
        input:
          list-mode: lax
          files: ["**/internal/input/**", "!$test"]
          deny: *ours
          allow: [*api, *text, *version, *cmdline, *imageref, *catalog, *yamledit, *translate, *workload, *operator, *planner, *render,
            &input github.com/capiflags/capiflags/internal/input]
        commands:
          list-mode: lax
          files: ["**/internal/audit/**", "**/internal/diff/**", "**/internal/expand/**", "**/internal/kube/**", "**/internal/learn/**", "**/internal/providermetrics/**", "**/internal/upgrade/**", "!$test"]
          deny: *ours
          allow: [*api, *text, *version, *cmdline, *imageref, *catalog, *yamledit, *translate, *workload, *operator, *planner, *render, *input,
            &audit github.com/capiflags/capiflags/internal/audit,
            &diff github.com/capiflags/capiflags/internal/diff,
            &expand github.com/capiflags/capiflags/internal/expand,
            &kube github.com/capiflags/capiflags/internal/kube,
            &learn github.com/capiflags/capiflags/internal/learn,
            &upgrade github.com/capiflags/capiflags/internal/upgrade,
            &providermetrics github.com/capiflags/capiflags/internal/providermetrics]
        report:
          list-mode: lax
          files: ["**/internal/report/**", "!$test"]
          deny: *ours
          allow: [*api, *text, *version, *cmdline, *imageref, *catalog, *yamledit, *translate, *workload, *operator, *planner, *render, *input, *audit, *diff, *expand, *learn, *providermetrics, *upgrade,
            &report github.com/capiflags/capiflags/internal/report]
        lookup:
          list-mode: lax
          files: ["**/controllers/internal/lookup/**", "!$test"]
          deny: *ours
          allow: [*api, *text, *version, *cmdline, *imageref, *catalog, *yamledit, *translate, *workload, *operator, *planner, *render,
            &lookup github.com/capiflags/capiflags/controllers/internal/lookup]
        controllers:
          list-mode: lax
          files: ["**/controllers/**", "!$test"]
          deny: *ours
          allow: [*api, *text, *version, *cmdline, *imageref, *catalog, *yamledit, *translate, *workload, *operator, *planner, *render,
            &internal github.com/capiflags/capiflags/controllers/internal,
            &image github.com/capiflags/capiflags/internal/learn/image]
        pure:
          list-mode: lax
          files: ["**/internal/translate/**", "**/internal/planner/**", "**/internal/render/**", "**/internal/operator/**", "**/internal/learn/image/**", "!$test"]
          deny:
          - {pkg: os, desc: decisions take values and return values}
          - {pkg: net/http, desc: decisions take values and return values}
          - {pkg: k8s.io/client-go/rest, desc: decisions need no client}
          - {pkg: sigs.k8s.io/controller-runtime, desc: decisions need no client}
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
