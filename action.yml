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
    description: 'Whether to send the findings to code scanning, which needs the permission security-events: write.'
    default: 'true'

outputs:
  sarif-file:
    description: The path of the findings, as SARIF.
    value: ${{ steps.check.outputs.sarif-file }}

runs:
  using: composite
  steps:
  - uses: actions/setup-go@v6
    with:
      go-version-file: ${{ github.action_path }}/go.mod
      cache: false
  - name: Build capiflags
    shell: bash
    run: CGO_ENABLED=0 go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/capiflags/bin/" ./cmd/capiflags
  - name: Check and diff
    id: check
    shell: bash
    env:
      CAPIFLAGS_PATH: ${{ inputs.path }}
      CAPIFLAGS_ARGS: ${{ inputs.args }}
      CAPIFLAGS_BASE: ${{ inputs.base }}
    run: PATH="$RUNNER_TEMP/capiflags/bin:$PATH" bash "$GITHUB_ACTION_PATH/hack/action.sh"
  # A pull request from a fork may lack the permission, and that must not hide the verdict.
  - if: ${{ !cancelled() && inputs.upload-sarif == 'true' && steps.check.outputs.sarif-file != '' }}
    uses: github/codeql-action/upload-sarif@v4
    continue-on-error: true
    with:
      sarif_file: ${{ steps.check.outputs.sarif-file }}
      category: capiflags/${{ inputs.path }}
