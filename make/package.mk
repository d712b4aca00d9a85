VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
DIST ?= dist
IMAGE ?= capiflags-manager
IMAGE_PLATFORMS ?= linux/amd64 linux/arm64
comma := ,

.PHONY: generate-derived dist chart image
generate-derived: ## Write the chart's CRDs, RBAC and webhooks, and the JSON Schemas
	go run ./hack/derive

# GoReleaser's free edition has no flag that selects the platforms of a release, so it gets an edited configuration.
dist: ## Build a snapshot of the command's archives, checksums and krew manifest in dist/ (PLATFORMS)
	{ sed '$(if $(PLATFORMS),s/targets: .*/targets: [$(foreach p,$(PLATFORMS),$(subst /,_,$p)$(comma))]/)' .goreleaser.yaml; \
		echo 'dist: $(DIST)'; } | goreleaser release --snapshot --clean --config -

chart: ## Package the chart into dist/, with IMAGE as its default image (IMAGE=REPOSITORY:VERSION, VERSION)
	rm -rf bin/chart && mkdir -p bin && cp -RL config/chart bin/chart
	sed -e 's|^  repository: .*|  repository: $(patsubst %:$(VERSION),%,$(IMAGE))|' -e 's|^  tag: .*|  tag: $(VERSION)|' \
		config/chart/values.yaml >bin/chart/values.yaml
	helm package bin/chart --version '$(VERSION:v%=%)' --app-version '$(VERSION)' --destination '$(DIST)'

image: ## Build the container image into dist/image.tar, or push it with PUSH=1 (IMAGE, IMAGE_PLATFORMS, VERSION)
	GOFLAGS='$(GOFLAGS) -trimpath' go run -C hack/image . -name '$(IMAGE)' -version '$(VERSION)' -platforms '$(IMAGE_PLATFORMS)' \
		$(if $(PUSH),-push,-archive '$(abspath $(DIST))/image.tar')
