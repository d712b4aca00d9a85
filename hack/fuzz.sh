#!/usr/bin/env bash
# Runs every fuzz target for the given time. A failing input is saved in its
# package's testdata/fuzz; commit the input to make it a regression test.
set -euo pipefail
cd "$(dirname "$0")/.."

git grep -Eo '^func Fuzz\w+' -- '*_test.go' | while IFS=: read -r file signature; do
  go test "./$(dirname "$file")" -run '^$' -fuzz "^${signature#func }\$" -fuzzminimizetime 100x \
    -fuzztime "${1:?usage: fuzz.sh DURATION}"
done
