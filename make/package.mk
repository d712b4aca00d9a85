VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
IMAGE ?= capiflags-manager
IMAGE_PLATFORMS ?= linux/amd64 linux/arm64

.PHONY: generate-derived dist image
generate-derived: ## Write the chart's CRDs, RBAC and webhooks, and the JSON Schemas
	go run ./hack/derive

dist: ## Build the command's archives and checksums in dist/ (PLATFORMS, VERSION)
	hack/dist.sh '$(VERSION)' $(PLATFORMS)

image: ## Build the container image into dist/image.tar, or push it with PUSH=1 (IMAGE, IMAGE_PLATFORMS, VERSION)
	GOFLAGS='$(GOFLAGS) -trimpath' go run -C hack/image . -name '$(IMAGE)' -version '$(VERSION)' -platforms '$(IMAGE_PLATFORMS)' \
		$(if $(PUSH),-push,-archive '$(CURDIR)/dist/image.tar')
