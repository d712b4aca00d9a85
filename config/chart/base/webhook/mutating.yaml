# Copied from config/webhook/mutating.yaml by `make generate`. DO NOT EDIT.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: capiflags
  annotations:
    cert-manager.io/inject-ca-from: capiflags-system/capiflags-webhook
webhooks:
# The Deployment webhook is registered twice, so that only the writes that could
# lose a tuning wait while the manager is down (docs/outages.md). Each entry's
# condition is the negation of the other's, so exactly one matches a request.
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
  matchConditions:
  - name: cannot-lose-a-tuning
    expression: |-
      !(oldObject != null && !has(oldObject.metadata.deletionTimestamp) && (
        'capiflags.io/record' in oldObject.metadata.?annotations.orValue({})
          && !(request.options.?fieldManager.orValue('') in ['capiflags', 'capiflags-defaults',
            'kubectl-edit', 'kubectl-patch', 'kubectl-rollout', 'kubectl-set', 'kubectl-annotate', 'kubectl-label'])
        || 'clusterctl.cluster.x-k8s.io' in oldObject.metadata.?labels.orValue({})
          && !has(oldObject.metadata.ownerReferences)
          && oldObject.spec.replicas > 0 && object.spec.replicas == 0))
  failurePolicy: Ignore
  # A later webhook may rewrite the image, and with it the release.
  reinvocationPolicy: IfNeeded
  sideEffects: None
  timeoutSeconds: 5
- name: tuned.deployments.capiflags.io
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
  # Two kinds of write wait, unless the Deployment is being deleted:
  # - An installer's write to a Deployment that has a record. Edits with kubectl
  #   start from the tuned arguments, so they pass. So do the manager's own
  #   patches, whose replies tell it that the webhook is unreachable.
  # - The scale-down with which clusterctl starts an upgrade. It stops every
  #   provider in its plan and starts none again after an error, so even an
  #   untuned provider has to wait. The operator, which sets an owner, upgrades
  #   one provider at a time.
  # Do not test the new object's arguments here: the first entry changes them.
  matchConditions:
  - name: could-lose-a-tuning
    expression: |-
      oldObject != null && !has(oldObject.metadata.deletionTimestamp) && (
        'capiflags.io/record' in oldObject.metadata.?annotations.orValue({})
          && !(request.options.?fieldManager.orValue('') in ['capiflags', 'capiflags-defaults',
            'kubectl-edit', 'kubectl-patch', 'kubectl-rollout', 'kubectl-set', 'kubectl-annotate', 'kubectl-label'])
        || 'clusterctl.cluster.x-k8s.io' in oldObject.metadata.?labels.orValue({})
          && !has(oldObject.metadata.ownerReferences)
          && oldObject.spec.replicas > 0 && object.spec.replicas == 0)
  failurePolicy: Fail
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
  # A bad label is Invalid too. Our own kinds' metadata is checked here, so that it can change in an outage.
  - apiGroups: [capiflags.io]
    apiVersions: [v1alpha1]
    operations: [UPDATE]
    resources: [defaulttunings, providerflagsets, providertunings]
  matchConditions:
  - name: spec-or-metadata-changes
    expression: >-
      oldObject == null || !has(object.spec) || !has(oldObject.spec) || object.spec != oldObject.spec
      ? request.resource.group != 'capiflags.io'
      : ['labels', 'annotations', 'finalizers', 'ownerReferences'].exists(k, object.metadata[?k] != oldObject.metadata[?k])
  failurePolicy: Ignore
  sideEffects: None
  timeoutSeconds: 5
