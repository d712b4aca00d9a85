# Copied from config/rbac/manager.yaml by `make generate`. DO NOT EDIT.
# policies.yaml narrows these rights, and docs/threat-model.md says what they amount to.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capiflags-manager
rules:
# The patches of these kinds, and of the operator's, are the precheck's dry runs. policies.yaml enforces that.
- apiGroups: [capiflags.io]
  resources: [defaulttunings, providerflagsets, providertunings]
  verbs: [get, list, watch, patch]
- apiGroups: [capiflags.io]
  resources: [defaulttunings/status, providertunings/status]
  verbs: [update]
# The patch is empty: it only makes the API server call the webhook.
- apiGroups: [apps]
  resources: [deployments]
  verbs: [get, list, watch, patch]
# ReplicaSets hold copies of a Deployment's record, should that be damaged.
- apiGroups: [apps]
  resources: [replicasets]
  verbs: [list]
# Pods say why a rollout fails.
- apiGroups: [""]
  resources: [pods]
  verbs: [list]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create, patch]
# A Deployment's owner gives the version when the image tag does not.
- apiGroups: [operator.cluster.x-k8s.io]
  resources:
  - addonproviders
  - bootstrapproviders
  - controlplaneproviders
  - coreproviders
  - infrastructureproviders
  - ipamproviders
  - runtimeextensionproviders
  verbs: [get, patch]
- apiGroups: [turtles-capi.cattle.io]
  resources: [capiproviders]
  verbs: [get, patch]
# The diagnostics endpoint asks the API server who may read it.
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capiflags-manager
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capiflags-manager
subjects:
- kind: ServiceAccount
  name: capiflags-manager
  namespace: capiflags-system
