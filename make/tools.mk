# Every recipe sees the tools' folder; those that need it filled depend on `tools`.
GIVEN_ASSETS := $(KUBEBUILDER_ASSETS)
override KUBEBUILDER_ASSETS := $(CURDIR)/bin/tools
export KUBEBUILDER_ASSETS
export PATH := $(KUBEBUILDER_ASSETS):$(PATH)

.PHONY: tools
tools: ## Get kube-apiserver, kube-controller-manager, etcd, kubectl, helm and kustomize
	@KUBEBUILDER_ASSETS='$(GIVEN_ASSETS)' hack/tools.sh >/dev/null
