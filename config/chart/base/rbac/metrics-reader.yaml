# Copied from config/rbac/metrics-reader.yaml by `make generate`. DO NOT EDIT.
# Bind this to whatever scrapes the manager.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capiflags-metrics-reader
rules:
- nonResourceURLs: [/metrics]
  verbs: [get]
