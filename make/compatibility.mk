RELEASED ?= cc227e0

.PHONY: apidiff
apidiff: ## Fail if a public package breaks programs written against the last release
	hack/apidiff.sh '$(RELEASED)'
