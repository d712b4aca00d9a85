# Copied from config/rbac/leader-election.yaml by `make generate`. DO NOT EDIT.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: capiflags-leader-election
  namespace: capiflags-system
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [capiflags-manager]
  verbs: [get, update]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: capiflags-leader-election
  namespace: capiflags-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: capiflags-leader-election
subjects:
- kind: ServiceAccount
  name: capiflags-manager
  namespace: capiflags-system
