.DEFAULT_GOAL := help
FUZZTIME ?= 10m

include make/*.mk

.PHONY: help build test lint generate golden verify bench bench-command fuzz
help: ## List the targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sort | awk -F ':.*## ' '{printf "  %-18s %s\n", $$1, $$2}'

# Without cgo the programs are static, as in a release.
build: ## Build both programs into bin/
	CGO_ENABLED=0 go build -o bin/ ./cmd/...

test: tools ## Run every test under the race detector; those for a cluster use a real API server
	go test -race -vet=off -count=1 -timeout 60m ./...
	@test -x '$(KUBEBUILDER_ASSETS)/kube-controller-manager' || echo 'Left out: the tests of rollouts and readiness, as there is no kube-controller-manager.'

# The shared cache of golangci-lint holds findings with the paths of other checkouts,
# where it cannot read the nolint comments once they are gone.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/bin/lint-cache
lint: ## Run go vet, golangci-lint and actionlint
	go vet ./...
	golangci-lint run
	actionlint

generate: ## Write the deep copies, the CRDs and what derives from them
	go tool controller-gen object crd:allowDangerousTypes=true paths=./api/... output:crd:dir=config/crd/bases
	$(MAKE) generate-derived catalog-seal

golden: ## Record the arguments that the catalog renders; the diff shows which providers a change restarts
	go test ./internal/translate -run '^TestCatalogChangesThatRestartProvidersAreSeen$$' -update

verify: tools generate ## Fail if a generated file, go.mod or go.sum is stale
	go mod tidy -diff
	git diff --exit-code

bench: bench-command bench-cluster ## Run every benchmark

bench-command: tools ## Measure the library and the command, beside kustomize
	go test ./internal/translate -run '^$$' -bench . -benchmem -count 5
	go test ./test/bench -run '^$$' -bench '^Benchmark(Command|Repository)' -benchtime 1x

fuzz: ## Fuzz each of the project's parsers for FUZZTIME
	hack/fuzz.sh '$(FUZZTIME)'
