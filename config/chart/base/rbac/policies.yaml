# Copied from config/rbac/policies.yaml by `make generate`. DO NOT EDIT.
# RBAC cannot limit what a write contains, so these policies limit the manager's ServiceAccount to
# the writes that the manager makes. docs/threat-model.md says what the token can still do.
#
# The policies match the account by name in every namespace, so that they follow an install that is
# moved. If you rename the account, change each matchCondition too.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: capiflags-deployments}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments]}
  matchConditions:
  - name: manager
    expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:capiflags-manager$')
  validations:
  - expression: |-
      oldObject != null && 'cluster.x-k8s.io/provider' in oldObject.metadata.?labels.orValue({})
      && request.namespace != request.userInfo.username.split(':')[2]
    message: capiflags may patch only a provider's Deployment
    reason: Forbidden
  # The API server records a request's own changes in managedFields before admission, and does not
  # record a webhook's changes. So unchanged managedFields mean that the patch was empty, provided
  # that its field manager owns no field already.
  - expression: |-
      request.options.?fieldManager.orValue('') in ['capiflags', 'capiflags-defaults']
      && has(oldObject.metadata.managedFields) && has(object.metadata.managedFields)
      && object.metadata.managedFields == oldObject.metadata.managedFields
      && !object.metadata.managedFields.exists(m, m.?manager.orValue('') == request.options.fieldManager)
    message: capiflags may send only an empty patch, to a Deployment that has managedFields
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: capiflags-deployments}
spec: {policyName: capiflags-deployments, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: capiflags-probe}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods], resourceNames: [capiflags-probe]}
  matchConditions:
  - name: manager
    expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:capiflags-manager$')
  variables:
  # The fields that the apply sent, without those that other webhooks injected.
  - name: sent
    expression: dyn(object.metadata.managedFields[0]).fieldsV1
  - name: containers
    expression: variables.sent['f:spec']['f:containers']
  validations:
  # These lists follow controllers/internal/probe/pod.go. Any other field of a Pod is denied.
  - expression: |-
      oldObject == null && size(object.metadata.managedFields) == 1 && object.metadata.managedFields[0].operation == 'Apply'
      && variables.sent.all(f, f == 'f:spec')
      && variables.sent['f:spec'].all(f, f in ['f:activeDeadlineSeconds', 'f:automountServiceAccountToken', 'f:containers',
        'f:enableServiceLinks', 'f:imagePullSecrets', 'f:nodeName', 'f:nodeSelector', 'f:restartPolicy', 'f:securityContext',
        'f:terminationGracePeriodSeconds', 'f:tolerations'])
      && variables.sent['f:spec']['f:securityContext'].all(f, f in ['f:runAsNonRoot', 'f:runAsUser', 'f:seccompProfile'])
      && size(variables.containers) <= 16 && variables.containers.all(c, c.startsWith('k:{"name":"run-')
        && variables.containers[c].all(f, f in ['.', 'f:args', 'f:command', 'f:image', 'f:imagePullPolicy', 'f:name', 'f:resources', 'f:securityContext'])
        && variables.containers[c]['f:securityContext'].all(f, f in ['f:allowPrivilegeEscalation', 'f:capabilities', 'f:readOnlyRootFilesystem'])
        && variables.containers[c]['f:securityContext']['f:capabilities'].all(f, f == 'f:drop'))
    message: capiflags may create its probe Pod only with the fields that a probe needs
    reason: Forbidden
  - expression: |-
      !object.spec.automountServiceAccountToken && !object.spec.enableServiceLinks && object.spec.restartPolicy == 'Never'
      && has(object.spec.activeDeadlineSeconds)
      && object.spec.securityContext.runAsNonRoot && object.spec.securityContext.seccompProfile.type == 'RuntimeDefault'
      && object.spec.containers.all(c, !c.name.startsWith('run-') || !c.securityContext.allowPrivilegeEscalation
        && c.securityContext.readOnlyRootFilesystem && 'ALL' in c.securityContext.capabilities.drop)
    message: capiflags may create its probe Pod only without a token or privileges
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: capiflags-probe}
spec: {policyName: capiflags-probe, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: capiflags-flagsets}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [capiflags.io], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE], resources: [providerflagsets]}
  matchConditions:
  - name: manager
    expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:capiflags-manager$')
  validations:
  - expression: |-
      [object, oldObject].all(o, o == null || o.metadata.?labels['capiflags.io/learnt'].orValue('') == 'true')
    message: capiflags may write only the flag sets that it has learned
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: capiflags-flagsets}
spec: {policyName: capiflags-flagsets, validationActions: [Deny]}
---
# Only a manager that issues its own certificate has the right to make these writes.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: capiflags-certificate}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [admissionregistration.k8s.io]
      apiVersions: [v1]
      operations: [UPDATE]
      resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  matchConditions:
  - name: manager
    expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:capiflags-manager$')
  variables:
  # The metadata and the webhooks' addresses, of the new and the old configuration.
  - name: both
    expression: |-
      [dyn(object), dyn(oldObject)].map(o, [
        dyn(['labels', 'annotations', 'ownerReferences', 'finalizers'].map(k, o.metadata[?k].orValue(null))),
        dyn(o.webhooks.map(w, [dyn(size(w)), w.clientConfig.?service.orValue(null), w.clientConfig.?url.orValue(null)]))])
  validations:
  - expression: |-
      variables.both[0] == variables.both[1]
      && object.webhooks.map(w, w.name) == oldObject.webhooks.map(w, w.name)
      && dyn(object).webhooks.all(w, dyn(oldObject).webhooks.exists(o, w.all(k, k == 'clientConfig' || k in o && w[k] == o[k])))
    message: capiflags may change only the caBundle of its webhooks
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: capiflags-certificate}
spec: {policyName: capiflags-certificate, validationActions: [Deny]}
---
# The precheck webhook tries a GitOps tool's update as a dry run, which needs the right to patch.
# A real write to a provider resource could have the operator apply anything.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: capiflags-dry-runs}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [operator.cluster.x-k8s.io, turtles-capi.cattle.io]
      apiVersions: ["*"]
      operations: [CREATE, UPDATE]
      resources: ["*"]
    # The manager does store learned flag sets, so capiflags-flagsets governs those.
    - apiGroups: [capiflags.io]
      apiVersions: ["*"]
      operations: [CREATE, UPDATE]
      resources: [defaulttunings, providertunings]
  matchConditions:
  - name: manager
    expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:capiflags-manager$')
  validations:
  - expression: request.?dryRun.orValue(false)
    message: capiflags may patch this resource only in a dry run
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: capiflags-dry-runs}
spec: {policyName: capiflags-dry-runs, validationActions: [Deny]}
