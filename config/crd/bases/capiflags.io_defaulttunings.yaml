---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: defaulttunings.capiflags.io
spec:
  group: capiflags.io
  names:
    categories:
    - capiflags
    kind: DefaultTuning
    listKind: DefaultTuningList
    plural: defaulttunings
    shortNames:
    - dtune
    singular: defaulttuning
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          DefaultTuning holds settings for every provider of a management cluster. It
          fills in only what nobody else has set, and skips what does not suit a provider.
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
              featureGates:
                additionalProperties:
                  type: boolean
                description: featureGates are set on each provider that reads them.
                maxProperties: 256
                type: object
              kubeAPI:
                description: |-
                  kubeAPI limits each provider's requests to the management cluster. A
                  provider whose own default is higher keeps that.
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
                description: leaderElection sets the timings of each provider's Lease.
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
                  maxConcurrentReconciles is the number of workers for each reconciler. A
                  reconciler whose own default is higher keeps that.
                format: int32
                minimum: 1
                type: integer
              providers:
                description: |-
                  providers narrows the settings to some providers. When it is unset, they
                  are for all.
                properties:
                  exclude:
                    description: exclude lists providers to leave alone, even if include
                      has them.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  include:
                    description: include lists the providers to tune. When it is empty,
                      all are included.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              syncPeriod:
                description: |-
                  syncPeriod is how often every watched object is reconciled without an
                  event, such as 15m.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a positive duration, such as 5m or 1h30m
                  rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$')
                    && duration(self) > duration('0s')
              verbosity:
                description: verbosity is the log level on klog's scale, where 0 is
                  quietest.
                format: int32
                minimum: 0
                type: integer
            type: object
          status:
            default:
              observedGeneration: -1
            description: status reports what each provider got.
            properties:
              conditions:
                description: conditions are Ready, which sums up, Valid, and Reconciling
                  or Stalled.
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
              findings:
                description: findings are the errors and warnings about the spec,
                  errors first.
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
              observedGeneration:
                description: observedGeneration is the generation of the spec that
                  this status is about.
                format: int64
                type: integer
              providers:
                description: |-
                  providers has an entry for each provider that the spec selects, in the
                  order of their rollouts. At most 128 are listed.
                items:
                  description: DefaultedProvider is what one provider got of a DefaultTuning.
                  properties:
                    applied:
                      description: |-
                        applied are the flags and gates that the settings decide. While the
                        provider waits, they are those of its last turn.
                      items:
                        description: ManagedFlag is one flag or feature gate that
                          capiflags decides.
                        properties:
                          default:
                            description: default is the release's value when the flag
                              is not given.
                            type: string
                          gate:
                            description: gate is set when the entry is one feature
                              gate within the flag.
                            type: string
                          name:
                            description: name is the flag's name, without dashes.
                            type: string
                          removed:
                            description: removed says that the flag was taken out
                              of the installer's arguments.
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
                    deployment:
                      description: deployment is the name of the provider's Deployment.
                      type: string
                    namespace:
                      description: namespace is that of the provider's Deployment.
                      type: string
                    provider:
                      description: provider is the provider's name, such as infrastructure-vsphere.
                      type: string
                    skipped:
                      description: skipped are the settings that the provider does
                        not get, or not in full.
                      items:
                        description: SkippedSetting is a setting that does not suit
                          a provider.
                        properties:
                          field:
                            description: field is the setting's path in the DefaultTuning,
                              such as spec.syncPeriod.
                            type: string
                          message:
                            description: message names the flags and says why they
                              are left alone.
                            type: string
                        required:
                        - field
                        - message
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    state:
                      description: state says whether the provider has the present
                        settings.
                      enum:
                      - Waiting
                      - RollingOut
                      - Applied
                      - Failed
                      type: string
                  required:
                  - deployment
                  - namespace
                  - provider
                  - state
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
