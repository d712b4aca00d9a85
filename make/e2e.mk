# These have a go.mod of their own, so that the product's does not grow.
MODULES := hack/image test/e2e
TOOL_MODULES := test/tools/cluster-api test/tools/operator

# The image and the real programs are static. With cgo off for these targets
# too, all share one set of compiled packages.
e2e bench-e2e lint: export CGO_ENABLED = 0

.PHONY: e2e bench-e2e lint-modules tidy verify-modules
# The tests of advice measure a real backlog, so no other package may run beside them.
e2e: tools bin/oldest bin/argocd ## Run the tests on a real node, as root (RUN selects some)
	go test -C hack/image -vet=off -run '$(RUN)' .
	go test -C test/e2e -p 1 -vet=off -count=1 -timeout 40m -v -run '$(RUN)' ./...

bench-e2e: tools bin/oldest ## Measure a tuning beside the real operator, as root
	go test -C test/e2e -run '^$$' -bench . -benchtime 1x -timeout 20m .

# The oldest Helm and kustomize that the manual names. Without them their tests are skipped.
bin/oldest:
	if command -v micromamba >/dev/null; then \
		micromamba create --yes --quiet --prefix '$(CURDIR)/$@' -c conda-forge kubernetes-helm=3.19 kustomize=5.7; \
	fi

# argocd-cli holds all of Argo CD's programs. Without it their tests are skipped.
bin/argocd:
	if command -v micromamba >/dev/null; then \
		micromamba create --yes --quiet --prefix '$(CURDIR)/$@' -c conda-forge argocd-cli=3.4 redis-server=8; \
	fi

lint: lint-modules
lint-modules:
	for module in $(MODULES); do (cd $$module && go vet ./... && golangci-lint run) || exit; done

tidy: ## Tidy every module; test/e2e needs it after a change to the product's go.mod
	for module in . $(MODULES) $(TOOL_MODULES); do go -C $$module mod tidy || exit; done

verify: verify-modules
verify-modules:
	for module in $(MODULES) $(TOOL_MODULES); do go -C $$module mod tidy -diff || exit; done
