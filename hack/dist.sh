#!/usr/bin/env bash
# Builds an archive of the command for each platform, and their checksums, in
# dist/. A failed run leaves the last dist/ as it was.
#
# Usage: hack/dist.sh VERSION OS/ARCH...
set -euo pipefail

fail() {
  echo "hack/dist.sh: $*" >&2
  exit 2
}

(($# >= 2)) || fail "usage: hack/dist.sh VERSION OS/ARCH..."
version=$1
shift
[[ $version =~ ^[A-Za-z0-9._+-]+$ ]] || fail "the version '$version' may hold only letters, digits and . _ + -"

cd "$(dirname "${BASH_SOURCE[0]}")/.."
known=$(go tool dist list)
for platform; do
  grep -qxF -- "$platform" <<<"$known" || fail "Go has no platform '$platform'; see go tool dist list"
  [[ $platform != windows/* ]] || command -v zip >/dev/null || fail "$platform needs zip; install it or leave Windows out of PLATFORMS"
done

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/dist"

for platform; do
  os=${platform%/*} arch=${platform#*/}
  name=capiflags_${version}_${os}_$arch
  echo "building $name" >&2
  mkdir "$work/$name"
  CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -o "$work/$name/" \
    -ldflags "-s -w -X github.com/capiflags/capiflags/internal/version.stamp=$version" ./cmd/capiflags
  cp LICENSE "$work/$name/"
  cp -R config/schemas "$work/$name/"
  if [[ $os == windows ]]; then
    (cd "$work/$name" && zip -qr "../dist/$name.zip" -- *)
  else
    ln -s capiflags "$work/$name/kubectl-capiflags"
    (cd "$work/$name" && tar -czf "../dist/$name.tar.gz" -- *)
  fi
done

sha256=(shasum -a 256)
if command -v sha256sum >/dev/null; then
  sha256=(sha256sum)
fi
(cd "$work/dist" && "${sha256[@]}" capiflags_* >checksums.txt)

rm -rf dist
mv "$work/dist" dist
cat dist/checksums.txt
