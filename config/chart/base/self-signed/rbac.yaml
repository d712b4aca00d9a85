# Copied from config/self-signed/rbac.yaml by `make generate`. DO NOT EDIT.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: capiflags-certificate
  namespace: capiflags-system
rules:
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [capiflags-self-signed-cert]
  verbs: [list, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: capiflags-certificate
  namespace: capiflags-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: capiflags-certificate
subjects:
- kind: ServiceAccount
  name: capiflags-manager
  namespace: capiflags-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capiflags-certificate
rules:
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  resourceNames: [capiflags]
  verbs: [list, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capiflags-certificate
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capiflags-certificate
subjects:
- kind: ServiceAccount
  name: capiflags-manager
  namespace: capiflags-system
