#!/usr/bin/env bash
# The work of the GitHub Action in action.yml. It checks a folder, writes the
# findings as SARIF, and adds the diff against a base revision to the job's summary.
# It exits with the worse of the two commands' codes: 2, then 1, then 3.
set -euo pipefail
exec 2>&1

path=${CAPIFLAGS_PATH:-.}
base=${CAPIFLAGS_BASE:-}
# Without a delimiter, read takes every line and then reports the end of its input.
read -r -d '' -a args <<<"${CAPIFLAGS_ARGS:-}" || true

# The log quotes the repository, and the runner would obey a file named ::warning::x.yaml.
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
problem=
finish() {
  echo "::$token::"
  [[ -z $problem ]] || echo "::error::$problem"
}
echo "::stop-commands::$token"
trap finish EXIT

status=0
run() {
  local code=0
  capiflags "$@" || code=$?
  case $code in
  0) ;;
  1) status=1 ;;
  3) ((status == 1)) || status=3 ;;
  *) exit "$code" ;;
  esac
}

# The checkout may be in a subfolder of the workspace. Git must run there, and SARIF's paths must start there.
folder=$path file=
if [[ -f $path ]]; then
  folder=$(dirname -- "$path") file=$(basename -- "$path")
fi
if root=$(git -C "$folder" rev-parse --show-toplevel 2>/dev/null); then
  path=$(git -C "$folder" rev-parse --show-prefix)$file
  path=${path%/}
  path=${path:-.}
  cd "$root"
fi
echo "checkout=${root:-$PWD}" >>"$GITHUB_OUTPUT"

run check ${args[@]+"${args[@]}"} -- "$path"

sarif=$(mktemp -d "$RUNNER_TEMP/capiflags.XXXXXX")/capiflags.sarif
run check ${args[@]+"${args[@]}"} -o sarif -- "$path" >"$sarif"
echo "sarif-file=$sarif" >>"$GITHUB_OUTPUT"

if [[ -n $base ]]; then
  # A pull request is tested as a merge into the tip of its target, which can be newer than the event's base.
  if [[ $base == "${PULL_REQUEST_BASE:-}" ]]; then
    # A shallow clone hides the parents from rev-parse, but not from cat-file.
    read -r -d '' -a parents < <(git cat-file commit HEAD | sed -n '/^$/q; s/^parent //p') || true
    if [[ ${parents[1]:-none} == "${PULL_REQUEST_HEAD:-}" ]]; then
      base=${parents[0]}
    fi
  fi
  # By default actions/checkout fetches only the commit under test.
  if ! git cat-file -e --end-of-options "$base^{commit}" 2>/dev/null; then
    fetch=(git fetch --quiet --no-tags)
    # A depth would cut the history of a full clone for the job's later steps.
    if [[ $(git rev-parse --is-shallow-repository) == true ]]; then
      fetch+=(--depth=1)
    fi
    if ! "${fetch[@]}" --end-of-options origin "$base"; then
      problem="Cannot fetch the base revision. Give actions/checkout fetch-depth: 0, or correct the input 'base'."
      exit 2
    fi
    base=$(git rev-parse FETCH_HEAD)
  fi
  # Both commands must agree on whether capiflags-manager runs.
  manager=()
  for arg in ${args[@]+"${args[@]}"}; do
    if [[ $arg == --stock-operator* ]]; then
      manager=("$arg")
    fi
  done
  run diff --base "$base" ${manager[@]+"${manager[@]}"} -o markdown -- "$path" >>"$GITHUB_STEP_SUMMARY"
fi
if ((status == 3)); then
  problem="Not everything was checked. Fix the warnings, or record them with 'capiflags check --accept'."
fi
exit "$status"
