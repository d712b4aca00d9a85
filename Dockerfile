# The image runs the manager. It also holds the command, for CI:
#   docker run --rm -v "$PWD:/in:ro" --entrypoint capiflags capiflags-manager check /in
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN --mount=type=cache,target=/go/pkg/mod go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -o /out/ \
    -ldflags "-s -w -X github.com/capiflags/capiflags/internal/version.stamp=$VERSION" \
    ./cmd/capiflags ./cmd/capiflags-manager

FROM gcr.io/distroless/static:nonroot
COPY --from=build /out/ /usr/local/bin/
COPY LICENSE /usr/share/doc/capiflags/
# A number, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/capiflags-manager"]
