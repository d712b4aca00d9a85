# Copied from config/crd/bases/capiflags.io_providertunings.yaml by `make generate`. DO NOT EDIT.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: providertunings.capiflags.io
spec:
  group: capiflags.io
  names:
    categories:
    - capiflags
    kind: ProviderTuning
    listKind: ProviderTuningList
    plural: providertunings
    shortNames:
    - ptune
    singular: providertuning
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.provider
      name: Provider
      type: string
    - jsonPath: .status.release
      name: Release
      type: string
    - jsonPath: .status.confidence
      name: Confidence
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.deployment
      name: Deployment
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          ProviderTuning sets how one Cluster API provider runs, in terms that hold
          across providers and releases.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec holds the wanted settings.
            properties:
              concurrency:
                additionalProperties:
                  format: int32
                  type: integer
                description: |-
                  concurrency is the number of workers for single reconcilers. A key is a
                  Kind, a Kind.group or the stem of a flag, in any letter case.
                maxProperties: 256
                type: object
              featureGates:
                additionalProperties:
                  type: boolean
                description: featureGates are merged into the installer's gates, key
                  by key.
                maxProperties: 256
                type: object
              flags:
                additionalProperties:
                  description: |-
                    FlagValue is a flag's value as it was written: a string, a number or a
                    boolean. A schema cannot say that, so any JSON decodes, lest one bad
                    resource stop a whole watch; [FlagValue.Text] tells the rest apart.
                  x-kubernetes-preserve-unknown-fields: true
                description: |-
                  flags sets the provider's own flags by name, with or without dashes. A
                  value is a string, a number or a boolean.
                maxProperties: 256
                type: object
              kubeAPI:
                description: kubeAPI limits the provider's requests to the management
                  cluster.
                properties:
                  burst:
                    description: burst is the number of requests that may go out at
                      once.
                    format: int32
                    minimum: 1
                    type: integer
                  qps:
                    description: qps is the sustained number of requests a second.
                    exclusiveMinimum: true
                    minimum: 0
                    type: number
                type: object
              leaderElection:
                description: |-
                  leaderElection sets the timings of the provider's Lease. Longer ones keep
                  a slow API server from restarting the provider.
                properties:
                  leaseDuration:
                    description: |-
                      leaseDuration is how long a standby waits before it takes over from a
                      silent leader.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a positive duration, such as 60s
                      rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$')
                        && duration(self) > duration('0s')
                  renewDeadline:
                    description: renewDeadline is how long the leader tries to renew
                      its Lease before it exits.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a positive duration, such as 40s
                      rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$')
                        && duration(self) > duration('0s')
                  retryPeriod:
                    description: retryPeriod is the time between attempts to take
                      or renew the Lease.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a positive duration, such as 10s
                      rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$')
                        && duration(self) > duration('0s')
                type: object
              maxConcurrentReconciles:
                description: |-
                  maxConcurrentReconciles is the number of workers for each reconciler.
                  Cluster-cache workers are left alone.
                format: int32
                minimum: 1
                type: integer
              paused:
                description: |-
                  paused holds the settings that were last applied. Edits wait until it
                  is false again.
                type: boolean
              provider:
                description: |-
                  provider is the value of clusterctl's cluster.x-k8s.io/provider label,
                  such as infrastructure-vsphere.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
              removeFlags:
                description: |-
                  removeFlags takes flags out of the installer's arguments, so that the
                  provider uses its defaults.
                items:
                  maxLength: 253
                  type: string
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              syncPeriod:
                description: |-
                  syncPeriod is how often every watched object is reconciled without an
                  event, such as 5m.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a positive duration, such as 5m or 1h30m
                  rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$')
                    && duration(self) > duration('0s')
              target:
                description: |-
                  target names the Deployment or container. It is needed only when the
                  provider label leaves more than one.
                properties:
                  container:
                    description: container is the name of the container.
                    maxLength: 63
                    type: string
                  deployment:
                    description: deployment is the name of the Deployment.
                    maxLength: 253
                    type: string
                type: object
              verbosity:
                description: |-
                  verbosity is the log level on klog's scale, where 0 is quietest. It is
                  converted for providers with named levels.
                format: int32
                minimum: 0
                type: integer
              version:
                description: |-
                  version is the provider's release. It is used only when the image tag
                  is not a version.
                maxLength: 128
                type: string
            required:
            - provider
            type: object
          status:
            default:
              observedGeneration: -1
            description: status reports what is in force.
            properties:
              applied:
                description: |-
                  applied is what a paused tuning holds. It outlasts the Deployment, which
                  an upgrade may delete and create again.
                properties:
                  baseDigest:
                    description: |-
                      baseDigest identifies the installer's arguments. With outputDigest it
                      shows whether the Deployment's record was deleted or altered. Both are
                      unset when the settings changed nothing.
                    type: string
                  generation:
                    description: generation is the tuning's generation that had these
                      settings.
                    format: int64
                    type: integer
                  outputDigest:
                    description: outputDigest identifies the rendered arguments.
                    type: string
                  spec:
                    description: spec is that generation's spec.
                    properties:
                      concurrency:
                        additionalProperties:
                          format: int32
                          type: integer
                        description: |-
                          concurrency is the number of workers for single reconcilers. A key is a
                          Kind, a Kind.group or the stem of a flag, in any letter case.
                        maxProperties: 256
                        type: object
                      featureGates:
                        additionalProperties:
                          type: boolean
                        description: featureGates are merged into the installer's
                          gates, key by key.
                        maxProperties: 256
                        type: object
                      flags:
                        additionalProperties:
                          description: |-
                            FlagValue is a flag's value as it was written: a string, a number or a
                            boolean. A schema cannot say that, so any JSON decodes, lest one bad
                            resource stop a whole watch; [FlagValue.Text] tells the rest apart.
                          x-kubernetes-preserve-unknown-fields: true
                        description: |-
                          flags sets the provider's own flags by name, with or without dashes. A
                          value is a string, a number or a boolean.
                        maxProperties: 256
                        type: object
                      kubeAPI:
                        description: kubeAPI limits the provider's requests to the
                          management cluster.
                        properties:
                          burst:
                            description: burst is the number of requests that may
                              go out at once.
                            format: int32
                            minimum: 1
                            type: integer
                          qps:
                            description: qps is the sustained number of requests a
                              second.
                            exclusiveMinimum: true
                            minimum: 0
                            type: number
                        type: object
                      leaderElection:
                        description: |-
                          leaderElection sets the timings of the provider's Lease. Longer ones keep
                          a slow API server from restarting the provider.
                        properties:
                          leaseDuration:
                            description: |-
                              leaseDuration is how long a standby waits before it takes over from a
                              silent leader.
                            maxLength: 32
                            type: string
                            x-kubernetes-validations:
                            - message: must be a positive duration, such as 60s
                              rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$')
                                && duration(self) > duration('0s')
                          renewDeadline:
                            description: renewDeadline is how long the leader tries
                              to renew its Lease before it exits.
                            maxLength: 32
                            type: string
                            x-kubernetes-validations:
                            - message: must be a positive duration, such as 40s
                              rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$')
                                && duration(self) > duration('0s')
                          retryPeriod:
                            description: retryPeriod is the time between attempts
                              to take or renew the Lease.
                            maxLength: 32
                            type: string
                            x-kubernetes-validations:
                            - message: must be a positive duration, such as 10s
                              rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$')
                                && duration(self) > duration('0s')
                        type: object
                      maxConcurrentReconciles:
                        description: |-
                          maxConcurrentReconciles is the number of workers for each reconciler.
                          Cluster-cache workers are left alone.
                        format: int32
                        minimum: 1
                        type: integer
                      paused:
                        description: |-
                          paused holds the settings that were last applied. Edits wait until it
                          is false again.
                        type: boolean
                      provider:
                        description: |-
                          provider is the value of clusterctl's cluster.x-k8s.io/provider label,
                          such as infrastructure-vsphere.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      removeFlags:
                        description: |-
                          removeFlags takes flags out of the installer's arguments, so that the
                          provider uses its defaults.
                        items:
                          maxLength: 253
                          type: string
                        maxItems: 256
                        type: array
                        x-kubernetes-list-type: atomic
                      syncPeriod:
                        description: |-
                          syncPeriod is how often every watched object is reconciled without an
                          event, such as 5m.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be a positive duration, such as 5m or 1h30m
                          rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$')
                            && duration(self) > duration('0s')
                      target:
                        description: |-
                          target names the Deployment or container. It is needed only when the
                          provider label leaves more than one.
                        properties:
                          container:
                            description: container is the name of the container.
                            maxLength: 63
                            type: string
                          deployment:
                            description: deployment is the name of the Deployment.
                            maxLength: 253
                            type: string
                        type: object
                      verbosity:
                        description: |-
                          verbosity is the log level on klog's scale, where 0 is quietest. It is
                          converted for providers with named levels.
                        format: int32
                        minimum: 0
                        type: integer
                      version:
                        description: |-
                          version is the provider's release. It is used only when the image tag
                          is not a version.
                        maxLength: 128
                        type: string
                    required:
                    - provider
                    type: object
                required:
                - generation
                - spec
                type: object
              conditions:
                description: |-
                  conditions are Ready, which sums up, Valid, Applied and Restorable, and
                  Reconciling or Stalled while the tuning is not ready.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              confidence:
                description: confidence is how well the release is known.
                enum:
                - Verified
                - Assumed
                - Unknown
                type: string
              container:
                description: container is the Deployment's container that runs the
                  provider.
                type: string
              deployment:
                description: |-
                  deployment is the Deployment that the tuning governs. It is unset when
                  there is none.
                type: string
              findings:
                description: |-
                  findings are the errors and warnings about the spec and the installer's
                  arguments, errors first. At most 32 are listed.
                items:
                  description: Finding is one error or warning.
                  properties:
                    code:
                      description: code is a stable name for the kind of finding.
                      type: string
                    field:
                      description: field is a path into the subject.
                      type: string
                    message:
                      description: message gives the cause and the fix.
                      type: string
                    severity:
                      description: severity is error or warning.
                      type: string
                    subject:
                      description: subject is the kind of object that field points
                        into.
                      type: string
                  required:
                  - code
                  - message
                  - severity
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              flags:
                description: |-
                  flags are the flags and gates that capiflags manages, as they were last
                  applied. The installer's other arguments are not listed.
                items:
                  description: ManagedFlag is one flag or feature gate that capiflags
                    decides.
                  properties:
                    default:
                      description: default is the release's value when the flag is
                        not given.
                      type: string
                    gate:
                      description: gate is set when the entry is one feature gate
                        within the flag.
                      type: string
                    name:
                      description: name is the flag's name, without dashes.
                      type: string
                    removed:
                      description: removed says that the flag was taken out of the
                        installer's arguments.
                      type: boolean
                    source:
                      description: source is the tuning's field, or the installer's
                        generic flag, that decided.
                      type: string
                    value:
                      description: value is what the provider is given.
                      type: string
                  required:
                  - name
                  - source
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                description: |-
                  observedGeneration is the generation of the spec that this status is about.
                  It is -1 until the manager has seen the tuning.
                format: int64
                type: integer
              release:
                description: release is the entry of the catalog, or the flag set,
                  that was used.
                type: string
              rollout:
                description: rollout is the state of the pods that run with the applied
                  settings.
                properties:
                  container:
                    description: container is the container that fails.
                    type: string
                  exitCode:
                    description: exitCode is the failing container's last exit code.
                    format: int32
                    type: integer
                  message:
                    description: |-
                      message is the error that the container ended with, without the values
                      that capiflags does not manage, or what else holds the rollout up.
                    type: string
                  pod:
                    description: pod is the pod that fails.
                    type: string
                  reason:
                    description: reason is Kubernetes' word for the failure, such
                      as Error or OOMKilled.
                    type: string
                  restarts:
                    description: restarts is how often that container has been restarted.
                    format: int32
                    type: integer
                  state:
                    description: state is how far the rollout has come.
                    enum:
                    - Progressing
                    - Complete
                    - Failed
                    - ScaledToZero
                    type: string
                required:
                - state
                type: object
              version:
                description: version is what the image or a resource says that the
                  provider is.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
