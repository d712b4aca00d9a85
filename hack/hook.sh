#!/usr/bin/env bash
# Runs capiflags for the pre-commit hooks, and compiles it on first use. pre-commit keeps a clone for
# each revision, so the program never goes stale. Its own support for Go would compile every package.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
program=$root/bin/hook/capiflags

if [[ ! -x $program ]]; then
  if ! command -v go >/dev/null; then
    echo "The capiflags hook needs Go on the PATH for its first run; install Go 1.21 or later." >&2
    exit 2
  fi
  # Git's variables in a hook describe the user's repository, so they must not stamp the build.
  env -u GOOS -u GOARCH CGO_ENABLED=0 GOTOOLCHAIN=auto GOWORK=off \
    go build -C "$root" -mod=readonly -buildvcs=false -ldflags=-s -o bin/hook/ ./cmd/capiflags || exit 2
fi
exec "$program" "$@"
