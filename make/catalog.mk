CLONES ?= bin/clones
REMOTE ?= https://github.com

.PHONY: catalog
catalog: ## Read every release again from a folder of clones: [CLONES=DIR] [PROVIDER=name]
	@go run ./hack/cataloggen -clones '$(CLONES)' $(PROVIDER)

.PHONY: catalog-refresh
catalog-refresh: ## Clone or update the providers, read their new tags and print what changed: [PROVIDER=name]
	@go run ./hack/cataloggen -clones '$(CLONES)' -remote '$(REMOTE)' -new $(PROVIDER)

.PHONY: catalog-seal
catalog-seal: ## Update the catalog's revision and docs/providers.md after a change to the catalog
	go run ./hack/cataloggen
