apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- bases/capiflags.io_defaulttunings.yaml
- bases/capiflags.io_providerflagsets.yaml
- bases/capiflags.io_providertunings.yaml
