# The install for a cluster with no cert-manager: the manager issues and renews its own certificate.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../crd
- ../rbac
- ../manager
- ../webhook
- secret.yaml
- rbac.yaml
labels:
- pairs:
    app.kubernetes.io/name: capiflags
patches:
- target: {group: admissionregistration.k8s.io}
  patch: |
    - {op: remove, path: /metadata/annotations}
- target: {kind: Deployment}
  patch: |
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --webhook-cert-secret=capiflags-self-signed-cert}
    - {op: replace, path: /spec/template/spec/volumes/0/secret/secretName, value: capiflags-self-signed-cert}
