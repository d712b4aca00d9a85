#!/usr/bin/env bash
# The work of the GitHub Action in action.yml. It checks a folder, writes the
# findings as SARIF, and adds the diff against a base revision to the job's summary.
# It exits with the worse of the two commands' codes.
set -euo pipefail

path=${CAPIFLAGS_PATH:-.}
base=${CAPIFLAGS_BASE:-}
# Without a delimiter, read takes every line and then reports the end of its input.
read -r -d '' -a args <<<"${CAPIFLAGS_ARGS:-}" || true

status=0
capiflags check ${args[@]+"${args[@]}"} -- "$path" || status=$?
if ((status > 1)); then
  exit "$status"
fi

sarif=$(mktemp -d "$RUNNER_TEMP/capiflags.XXXXXX")/capiflags.sarif
capiflags check ${args[@]+"${args[@]}"} -o sarif -- "$path" >"$sarif" || (($? == 1))
echo "sarif-file=$sarif" >>"$GITHUB_OUTPUT"

if [[ -n $base ]]; then
  # By default actions/checkout fetches only the commit under test.
  if ! git cat-file -e --end-of-options "$base^{commit}" 2>/dev/null; then
    if ! git fetch --quiet --no-tags --depth=1 --end-of-options origin "$base"; then
      echo "::error::Cannot fetch the base revision. Give actions/checkout fetch-depth: 0, or correct the input 'base'."
      exit 2
    fi
    base=$(git rev-parse FETCH_HEAD)
  fi
  capiflags diff --base "$base" -o markdown -- "$path" >>"$GITHUB_STEP_SUMMARY" || status=$?
fi
exit "$status"
