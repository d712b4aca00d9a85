name: capiflags
description: Check a repository's Cluster API provider settings, and show what a pull request changes in them.
branding:
  icon: check-circle
  color: blue

inputs:
  path:
    description: The folder to check.
    default: .
  args:
    description: More flags for `capiflags check`, such as --strict, with spaces between them.
    default: ''
  base:
    description: The Git revision to compare with. When it is empty, there is no diff.
    default: ${{ github.event.pull_request.base.sha }}
  upload-sarif:
    description: >-
      Whether to send the findings to code scanning. That needs the permission security-events: write and,
      in a private repository, actions: read.
    default: 'true'

outputs:
  sarif-file:
    description: The path of the findings, as SARIF.
    value: ${{ steps.check.outputs.sarif-file }}

runs:
  using: composite
  steps:
  - name: Download capiflags
    id: download
    shell: bash
    env:
      REPOSITORY: ${{ github.server_url }}/${{ github.action_repository }}
      REF: ${{ github.action_ref }}
    run: |
      # An earlier step of the job may have used another ref.
      rm -rf "$RUNNER_TEMP/capiflags/bin"
      bash "$GITHUB_ACTION_PATH/hack/download.sh" "$REPOSITORY" "$REF" "$RUNNER_TEMP/capiflags/bin"
      [[ -x $RUNNER_TEMP/capiflags/bin/capiflags ]] || echo compile=true >>"$GITHUB_OUTPUT"
      command -v go >/dev/null || echo lacks-go=true >>"$GITHUB_OUTPUT"
  # setup-go changes the PATH and GOTOOLCHAIN of the job's later steps, so it must never replace the job's own Go.
  - if: steps.download.outputs.compile && steps.download.outputs.lacks-go
    uses: actions/setup-go@v6
    with:
      go-version-file: ${{ github.action_path }}/go.mod
      cache: false
  - name: Compile capiflags
    if: steps.download.outputs.compile
    shell: bash
    run: |
      env -u GOOS -u GOARCH CGO_ENABLED=0 GOTOOLCHAIN=auto GOWORK=off \
        go build -C "$GITHUB_ACTION_PATH" -mod=readonly -o "$RUNNER_TEMP/capiflags/bin/" ./cmd/capiflags
  - name: Check and diff
    id: check
    shell: bash
    env:
      CAPIFLAGS_PATH: ${{ inputs.path }}
      CAPIFLAGS_ARGS: ${{ inputs.args }}
      CAPIFLAGS_BASE: ${{ inputs.base }}
      PULL_REQUEST_BASE: ${{ github.event.pull_request.base.sha }}
      PULL_REQUEST_HEAD: ${{ github.event.pull_request.head.sha }}
    run: PATH="$RUNNER_TEMP/capiflags/bin:$PATH" bash "$GITHUB_ACTION_PATH/hack/action.sh"
  # A pull request from a fork may lack the permission, and that must not hide the verdict.
  - if: ${{ !cancelled() && inputs.upload-sarif == 'true' && steps.check.outputs.sarif-file != '' }}
    id: upload
    uses: github/codeql-action/upload-sarif@v4
    continue-on-error: true
    with:
      sarif_file: ${{ steps.check.outputs.sarif-file }}
      checkout_path: ${{ steps.check.outputs.checkout }}
      category: capiflags/${{ inputs.path }}
  - if: ${{ !cancelled() && steps.upload.outcome == 'failure' }}
    shell: bash
    run: |
      echo "::warning::The findings did not reach code scanning." \
        "Grant 'security-events: write' and 'actions: read', or set upload-sarif to false."
