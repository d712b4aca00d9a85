# Copied from config/crd/bases/capiflags.io_providerflagsets.yaml by `make generate`. DO NOT EDIT.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: providerflagsets.capiflags.io
spec:
  group: capiflags.io
  names:
    categories:
    - capiflags
    kind: ProviderFlagSet
    listKind: ProviderFlagSetList
    plural: providerflagsets
    shortNames:
    - pflags
    singular: providerflagset
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.provider
      name: Provider
      type: string
    - jsonPath: .spec.version
      name: Version
      type: string
    - jsonPath: .spec.basedOn
      name: Based On
      type: string
    - jsonPath: .spec.partial
      name: Partial
      type: boolean
    - jsonPath: .metadata.labels.capiflags\.io/learnt
      name: Learnt
      type: string
    - jsonPath: .spec.image
      name: Image
      priority: 1
      type: string
    - jsonPath: .spec.rebuilds
      name: Rebuilds
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          ProviderFlagSet teaches capiflags the flags of a release that its catalog
          lacks: a fork, a private provider or a brand-new version.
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
            description: spec describes the release.
            properties:
              basedOn:
                description: |-
                  basedOn is a catalog release of the same provider. Its flags and gates
                  are kept, and those listed here are added or laid over them.
                maxLength: 128
                type: string
              featureGates:
                description: |-
                  featureGates are the gates that the release accepts. AllAlpha and
                  AllBeta need no entry.
                items:
                  description: FeatureGate describes one feature gate of a release.
                  properties:
                    default:
                      description: default is the gate's state when it is not given.
                      type: boolean
                    locked:
                      description: locked says that the gate cannot leave its default.
                      type: boolean
                    name:
                      description: name is the gate's name.
                      maxLength: 253
                      pattern: ^[A-Za-z0-9][-A-Za-z0-9_.]*$
                      type: string
                    stage:
                      description: |-
                        stage is the gate's maturity, which decides whether AllAlpha or AllBeta
                        moves it.
                      enum:
                      - Alpha
                      - Beta
                      - GA
                      - Deprecated
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 1024
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              flags:
                description: flags are the flags that the release accepts.
                items:
                  description: Flag describes one flag of a release.
                  properties:
                    default:
                      description: |-
                        default is the value when the flag is not given. Unset means that it is
                        empty or not known.
                      maxLength: 4096
                      type: string
                    deprecated:
                      description: deprecated says that the flag is on its way out.
                      type: boolean
                    ineffective:
                      description: |-
                        ineffective says that the flag is accepted and does nothing, so that
                        generic settings pass it by.
                      type: boolean
                    kinds:
                      description: |-
                        kinds are the Kinds whose workers a Reconciler flag sets. The stem of
                        the flag's name needs no entry.
                      items:
                        maxLength: 63
                        type: string
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    name:
                      description: name is the flag's name, without dashes.
                      maxLength: 253
                      pattern: ^[A-Za-z0-9][-A-Za-z0-9_.]*$
                      type: string
                    protected:
                      description: |-
                        protected keeps tunings from setting or removing the flag. False does
                        not lift the catalog's protection.
                      type: boolean
                    role:
                      description: |-
                        role is the generic setting that the flag serves. When unset,
                        well-known names such as sync-period get their usual role.
                      enum:
                      - Reconciler
                      - ClusterCache
                      - SyncPeriod
                      - KubeAPIQPS
                      - KubeAPIBurst
                      - Verbosity
                      - FeatureGates
                      - HealthAddress
                      - MetricsAddress
                      - DiagnosticsAddress
                      - ProfilerAddress
                      - LeaderElection
                      - LeaseDuration
                      - RenewDeadline
                      - RetryPeriod
                      - None
                      type: string
                    shorthand:
                      description: shorthand is the flag's one-letter form under pflag.
                      pattern: ^[A-Za-z0-9]$
                      type: string
                    type:
                      description: type decides which values pass. When unset, any
                        value does.
                      enum:
                      - bool
                      - int
                      - int32
                      - int64
                      - uint
                      - uint16
                      - uint32
                      - uint64
                      - float32
                      - float64
                      - duration
                      - string
                      - stringSlice
                      - stringArray
                      - mapStringBool
                      - level
                      - zapLevel
                      - quantity
                      - unknown
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 1024
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              image:
                description: |-
                  image, when set, limits the flag set to exactly this image, whatever
                  its tag says.
                maxLength: 1024
                type: string
              parser:
                description: |-
                  parser is the library that reads the command line. When unset it is
                  that of basedOn, or else the spellings of both pflag and flag pass.
                enum:
                - pflag
                - flag
                - none
                type: string
              partial:
                description: |-
                  partial says that the lists may have gaps, so that an unknown name is a
                  warning and not a rejection.
                type: boolean
              provider:
                description: |-
                  provider is the value of clusterctl's cluster.x-k8s.io/provider label.
                  Only a flag set with rebuilds may leave it out, and then holds for all.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
              rebuilds:
                description: |-
                  rebuilds is a pattern for images that take exactly the flags of upstream's
                  release X.Y.Z, such as example.com/capi/*:vX.Y.Z-acme.N. In it * is any
                  text and N any number. No field but provider goes with it.
                maxLength: 1024
                minLength: 1
                type: string
              rulesOf:
                description: |-
                  rulesOf is the release whose rules, cautions and shipped values apply.
                  Unlike basedOn, it adds no flag or gate. When unset it is basedOn, or else
                  version.
                maxLength: 128
                type: string
              underscores:
                description: underscores says that the program reads _ in a flag's
                  name as -.
                type: boolean
              version:
                description: |-
                  version is the release, as its image is tagged. It is required unless
                  rebuilds is set.
                maxLength: 128
                minLength: 1
                type: string
            type: object
            x-kubernetes-validations:
            - message: provider and version are required, unless rebuilds is set
              rule: has(self.rebuilds) || has(self.provider) && has(self.version)
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
