# Publishes a tag: the image, the chart, and then the command's archives. The
# GitHub release comes last, so that all its parts exist once it is visible.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+", "v[0-9]+.[0-9]+.[0-9]+-*"]

permissions:
  contents: write
  packages: write

jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    env:
      REGISTRY: ghcr.io/capiflags
      IMAGE: ghcr.io/capiflags/capiflags-manager:${{ github.ref_name }}
      VERSION: ${{ github.ref_name }}
    steps:
    - uses: actions/checkout@v5
      with:
        fetch-depth: 0
        persist-credentials: false
    - uses: actions/setup-go@v6
      with:
        go-version-file: go.mod
        # A cache that another workflow wrote must not reach a release.
        cache: false
    - run: go test -short ./...
      env:
        CGO_ENABLED: "0"

    - name: Push the image and the chart
      env:
        TOKEN: ${{ github.token }}
      run: |
        docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
        helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
        make chart image PUSH=1
        helm push "dist/capiflags-${VERSION#v}.tgz" "oci://$REGISTRY/charts"

    - uses: goreleaser/goreleaser-action@v6
      with:
        version: "~> v2.11"
        args: release --clean
      env:
        # A release and its candidate may tag the same commit.
        GORELEASER_CURRENT_TAG: ${{ github.ref_name }}
        GITHUB_TOKEN: ${{ github.token }}
