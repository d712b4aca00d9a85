# Copied from config/webhook/validating.yaml by `make generate`. DO NOT EDIT.
# The match conditions let labels, annotations and finalizers change while the
# manager is down.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: capiflags
  annotations:
    cert-manager.io/inject-ca-from: capiflags-system/capiflags-webhook
webhooks:
- name: providertunings.capiflags.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capiflags-webhook, namespace: capiflags-system, path: /validate-providertuning}
  rules:
  - apiGroups: [capiflags.io]
    apiVersions: [v1alpha1]
    operations: [CREATE, UPDATE]
    resources: [providertunings]
  matchConditions:
  - name: spec-changes
    expression: oldObject == null || !has(object.spec) || !has(oldObject.spec) || object.spec != oldObject.spec
  failurePolicy: Fail
  sideEffects: None
  timeoutSeconds: 5
- name: providerflagsets.capiflags.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capiflags-webhook, namespace: capiflags-system, path: /validate-providerflagset}
  rules:
  - apiGroups: [capiflags.io]
    apiVersions: [v1alpha1]
    operations: [CREATE, UPDATE]
    resources: [providerflagsets]
  matchConditions:
  - name: spec-changes
    expression: oldObject == null || !has(object.spec) || !has(oldObject.spec) || object.spec != oldObject.spec
  failurePolicy: Fail
  sideEffects: None
  timeoutSeconds: 5
- name: providers.capiflags.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capiflags-webhook, namespace: capiflags-system, path: /validate-provider}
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
- name: defaulttunings.capiflags.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capiflags-webhook, namespace: capiflags-system, path: /validate-defaulttuning}
  rules:
  - apiGroups: [capiflags.io]
    apiVersions: [v1alpha1]
    operations: [CREATE, UPDATE]
    resources: [defaulttunings]
  matchConditions:
  - name: spec-changes
    expression: oldObject == null || !has(object.spec) || !has(oldObject.spec) || object.spec != oldObject.spec
  failurePolicy: Fail
  sideEffects: None
  timeoutSeconds: 5
