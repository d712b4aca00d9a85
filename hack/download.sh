#!/usr/bin/env bash
# Downloads the released command for this machine into a folder, and verifies its checksum.
# REF is a release's tag, or the commit that the tag names. If REF has no release for this
# machine, the script succeeds and leaves the folder empty. Any other problem is an error.
#
# Usage: hack/download.sh REPOSITORY_URL REF FOLDER
set -euo pipefail

repository=$1 tag=$2 folder=$3
release='v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?'

fail() {
  echo "::error::$*"
  exit 2
}

if [[ $tag =~ ^[0-9a-f]{40}$ ]]; then
  # A private repository cannot be listed, and its releases cannot be downloaded either.
  tags=$(GIT_TERMINAL_PROMPT=0 git ls-remote --tags -- "$repository") || tags=
  tag=$(sed -nE "s|^${tag}[[:space:]]+refs/tags/($release)(\^\{\})?\$|\1|p" <<<"$tags" | sed -n 1p)
fi
[[ $tag =~ ^$release$ ]] || exit 0

case $(uname -s) in
Linux) os=linux format=tar.gz program=capiflags ;;
Darwin) os=darwin format=tar.gz program=capiflags ;;
MINGW* | MSYS*) os=windows format=zip program=capiflags.exe ;;
*) exit 0 ;;
esac
case $(uname -m) in
x86_64) arch=amd64 ;;
aarch64 | arm64) arch=arm64 ;;
*) exit 0 ;;
esac
archive=capiflags_${tag}_${os}_$arch.$format

mkdir -p "$folder"
folder=$(cd "$folder" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# get saves one of the release's files, and prints the HTTP status.
get() {
  curl --silent --show-error --location --retry 2 --max-time 300 --output "$1" --write-out '%{http_code}' \
    --url "$repository/releases/download/$tag/$1" || echo ' and no complete answer'
}

status=$(get checksums.txt)
[[ $status != 404 ]] || exit 0
[[ $status == 200 ]] || fail "Downloading the checksums of $tag gave status $status. Run the job again."
status=$(get "$archive")
[[ $status == 200 ]] || fail "Downloading $archive gave status $status. Run the job again, or use another release."

sha256=(shasum -a 256)
if command -v sha256sum >/dev/null; then
  sha256=(sha256sum)
fi
sum=$("${sha256[@]}" <"$archive")
grep -qxF "${sum%% *}  $archive" checksums.txt ||
  fail "$archive does not match the release's checksums.txt, so it was not unpacked. Run the job again."

if [[ $format == zip ]]; then
  unzip -q "$archive" "$program"
else
  tar -xzf "$archive" "$program"
fi
mv "$program" "$folder/"
echo "Downloaded capiflags $tag and verified its checksum."
