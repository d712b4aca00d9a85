# Copied from config/webhook/mutating.yaml by `make generate`. DO NOT EDIT.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: capiflags
  annotations:
    cert-manager.io/inject-ca-from: capiflags-system/capiflags-webhook
webhooks:
- name: deployments.capiflags.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capiflags-webhook, namespace: capiflags-system, path: /mutate-deployment}
  rules:
  - apiGroups: [apps]
    apiVersions: [v1]
    operations: [CREATE, UPDATE]
    resources: [deployments]
  objectSelector:
    matchExpressions:
    - {key: cluster.x-k8s.io/provider, operator: Exists}
  namespaceSelector:
    matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: [capiflags-system]}
  # An outage blocks no installer, but its writes are stored untuned.
  # docs/outages.md compares this with Fail.
  failurePolicy: Ignore
  # A later webhook may rewrite the image, and with it the release.
  reinvocationPolicy: IfNeeded
  sideEffects: None
  timeoutSeconds: 5
# These two keep a CRD's schema from answering Invalid, on which Flux with force
# deletes the object. Each fails as the validating webhook for its kinds does.
- name: precheck.capiflags.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capiflags-webhook, namespace: capiflags-system, path: /precheck}
  rules:
  - apiGroups: [capiflags.io]
    apiVersions: [v1alpha1]
    operations: [CREATE, UPDATE]
    resources: [defaulttunings, providerflagsets, providertunings]
  matchConditions:
  - name: spec-changes
    expression: oldObject == null || !has(object.spec) || !has(oldObject.spec) || object.spec != oldObject.spec
  failurePolicy: Fail
  sideEffects: None
  timeoutSeconds: 5
- name: precheck-providers.capiflags.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capiflags-webhook, namespace: capiflags-system, path: /precheck}
  rules:
  - apiGroups: [operator.cluster.x-k8s.io]
    apiVersions: [v1alpha2]
    operations: [CREATE, UPDATE]
    resources:
    - addonproviders
    - bootstrapproviders
    - controlplaneproviders
    - coreproviders
    - infrastructureproviders
    - ipamproviders
    - runtimeextensionproviders
  - apiGroups: [turtles-capi.cattle.io]
    apiVersions: [v1alpha1]
    operations: [CREATE, UPDATE]
    resources: [capiproviders]
  matchConditions:
  - name: spec-changes
    expression: oldObject == null || !has(object.spec) || !has(oldObject.spec) || object.spec != oldObject.spec
  failurePolicy: Ignore
  sideEffects: None
  timeoutSeconds: 5
