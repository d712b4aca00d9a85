apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- service-account.yaml
- manager.yaml
- learn.yaml
- leader-election.yaml
- metrics-reader.yaml
- policies.yaml
