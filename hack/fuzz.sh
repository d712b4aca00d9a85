#!/usr/bin/env bash
# Runs every fuzz target in turn, each for the given time. What one finds lands
# in its package's testdata/fuzz; commit it, and it runs with the tests.
set -euo pipefail
cd "$(dirname "$0")/.."

git grep -Eo '^func Fuzz\w+' -- '*_test.go' | while IFS=: read -r file signature; do
  go test "./$(dirname "$file")" -run '^$' -fuzz "^${signature#func }\$" -fuzzminimizetime 100x -fuzztime "${1:?usage: fuzz.sh DURATION}"
done
