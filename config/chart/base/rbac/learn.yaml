# Copied from config/rbac/learn.yaml by `make generate`. DO NOT EDIT.
# What the manager needs to learn a release from its image. With --learn=false,
# leave this file out. docs/threat-model.md says what these rights amount to.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capiflags-learn
rules:
# The Pod is created by a server-side apply, for which the name limits create too.
- apiGroups: [""]
  resources: [pods]
  resourceNames: [capiflags-probe]
  verbs: [get, create, patch, delete]
- apiGroups: [""]
  resources: [pods/log]
  resourceNames: [capiflags-probe]
  verbs: [get]
- apiGroups: [capiflags.io]
  resources: [providerflagsets]
  verbs: [create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capiflags-learn
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capiflags-learn
subjects:
- kind: ServiceAccount
  name: capiflags-manager
  namespace: capiflags-system
