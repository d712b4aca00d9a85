# Reads the providers' new releases into the catalog, and proposes them in one
# pull request that later runs keep up to date.
name: Refresh the catalog

on:
  schedule:
  - cron: "17 4 * * *"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: catalog

jobs:
  refresh:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      BRANCH: catalog-refresh
    steps:
    - uses: actions/checkout@v5
      with:
        # The steps that read other projects' files get no token.
        persist-credentials: false
    - uses: actions/setup-go@v6
      with:
        go-version-file: go.mod
    - uses: actions/cache@v4
      with:
        path: bin/clones
        key: clones-${{ github.run_id }}
        restore-keys: clones-

    - name: Read the new tags
      id: read
      # One provider that cannot be read must not hold back the others.
      continue-on-error: true
      run: make --no-print-directory catalog-refresh >"$RUNNER_TEMP/summary.md"

    - name: Record what the new releases render
      run: make golden

    - name: Open or update the pull request
      env:
        GH_TOKEN: ${{ github.token }}
      run: |
        cat "$RUNNER_TEMP/summary.md" >>"$GITHUB_STEP_SUMMARY"
        git add internal/catalog/data internal/translate/testdata docs/providers.md
        if git diff --cached --quiet; then
          exit 0
        fi
        title="Add new provider releases to the catalog"
        git -c user.name='github-actions[bot]' -c user.email='github-actions[bot]@users.noreply.github.com' commit --message "$title"
        gh auth setup-git
        git push --force origin "HEAD:refs/heads/$BRANCH"
        # GitHub refuses a body of more than 65,536 characters.
        head -c 60000 "$RUNNER_TEMP/summary.md" >"$RUNNER_TEMP/body.md"
        number=$(gh pr list --head "$BRANCH" --json number --jq '.[0].number // empty')
        if [[ -n $number ]]; then
          gh pr edit "$number" --body-file "$RUNNER_TEMP/body.md"
        else
          gh pr create --head "$BRANCH" --title "$title" --body-file "$RUNNER_TEMP/body.md"
        fi

    - name: Fail if a provider could not be read
      if: steps.read.outcome == 'failure'
      run: exit 1
