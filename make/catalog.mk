.PHONY: catalog
catalog: ## Read releases from a folder of clones: CLONES=DIR [PROVIDER=name]
	$(if $(CLONES),,$(error Give the folder that holds the providers' clones: make catalog CLONES=DIR))
	go run ./hack/cataloggen/cmd -clones '$(CLONES)' $(PROVIDER)

.PHONY: catalog-seal
catalog-seal: ## Update the catalog's revision and docs/providers.md after a change to the catalog
	go run ./hack/cataloggen/cmd
