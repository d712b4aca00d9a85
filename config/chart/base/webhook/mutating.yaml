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
# This one changes nothing. It answers a value that the CRD refuses with Forbidden,
# before the schema can answer Invalid, on which Flux with force deletes the object.
- name: precheck.capiflags.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capiflags-webhook, namespace: capiflags-system, path: /precheck}
  rules:
  - apiGroups: [capiflags.io]
    apiVersions: [v1alpha1]
    operations: [UPDATE]
    resources: [defaulttunings, providerflagsets, providertunings]
  matchConditions:
  - name: spec-changes
    expression: "!has(object.spec) || !has(oldObject.spec) || object.spec != oldObject.spec"
  failurePolicy: Ignore
  sideEffects: None
  timeoutSeconds: 5
