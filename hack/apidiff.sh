#!/usr/bin/env bash
# Fails if a public package would break a program that was written against a release.
#
# usage: hack/apidiff.sh REVISION
set -euo pipefail
cd "$(dirname "$0")/.."

release=${1:?name the released revision}
module=github.com/capiflags/capiflags
apidiff=$PWD/bin/apidiff

[[ -x $apidiff ]] || GOBIN=$PWD/bin go install golang.org/x/exp/cmd/apidiff@v0.0.0-20261009195045-ca0d7ba23607

old=$(mktemp -d)
trap 'rm -rf "$old"' EXIT
git archive "$release" | tar -x -C "$old"

status=0
for package in api/v1alpha1 providerflags controllers; do
  (cd "$old" && "$apidiff" -w "$old/exported" "$module/$package")
  breaks=$("$apidiff" -incompatible "$old/exported" "$module/$package")
  if [[ -n $breaks ]]; then
    printf '%s breaks programs written against %s:\n%s\n' "$package" "$release" "$breaks" >&2
    status=1
  fi
done
exit "$status"
