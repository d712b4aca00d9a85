# The command's archives. `make dist` builds a snapshot, and .github/workflows/release.yaml publishes a tag.
version: 2
project_name: capiflags

before:
  hooks:
  - env CGO_ENABLED=0 go build -trimpath -ldflags=-s -o bin/release/capiflags ./cmd/capiflags
  - mkdir -p bin/release/completions
  - sh -c 'bin/release/capiflags completion bash >bin/release/completions/capiflags.bash'
  - sh -c 'bin/release/capiflags completion zsh >bin/release/completions/_capiflags'
  - sh -c 'bin/release/capiflags completion fish >bin/release/completions/capiflags.fish'
  - sh -c 'bin/release/capiflags completion powershell >bin/release/completions/capiflags.ps1'

builds:
- main: ./cmd/capiflags
  env: [CGO_ENABLED=0]
  flags: [-trimpath]
  ldflags: ['-s -w -X github.com/capiflags/capiflags/internal/version.stamp=v{{ .Version }}']
  mod_timestamp: '{{ .CommitTimestamp }}'
  # `make dist PLATFORMS=...` replaces this line.
  targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]

# hack/download.sh depends on the names of the archives and of the checksums.
archives:
- name_template: 'capiflags_v{{ .Version }}_{{ .Os }}_{{ .Arch }}'
  format_overrides:
  - {goos: windows, formats: [zip]}
  files:
  - LICENSE
  - {src: config/schemas/*, dst: schemas}
  - {src: bin/release/completions/*, dst: completions}

checksum:
  name_template: checksums.txt

# The manifest is attached to the release, and is not pushed to an index.
krews:
- name: capiflags
  homepage: https://github.com/capiflags/capiflags
  short_description: Check the flags of Cluster API providers
  description: |
    Shows how each Cluster API provider runs, finds the arguments that its release
    does not accept, and says from its metrics what to tune.
  repository: {owner: capiflags, name: capiflags}
  skip_upload: true

release:
  github: {owner: capiflags, name: capiflags}
  prerelease: auto
  header: See [the changelog](https://github.com/capiflags/capiflags/blob/{{ .Tag }}/CHANGELOG.md).
  extra_files:
  - glob: dist/krew/capiflags.yaml

changelog:
  disable: true
