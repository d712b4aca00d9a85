apiVersion: capiflags.io/v1alpha1
kind: DefaultTuning
metadata:
  creationTimestamp: "2026-12-30T12:20:46Z"
  generation: 1
  name: stored
  resourceVersion: "340"
  uid: a1ea410f-e2ba-4087-8297-22c78fcf566d
spec:
  featureGates:
    NamespaceScopedZones: true
  kubeAPI:
    burst: 300
    qps: 150
  leaderElection:
    leaseDuration: 60s
    renewDeadline: 40s
    retryPeriod: 5s
  maxConcurrentReconciles: 30
  providers:
    exclude:
    - stored-other
    include:
    - stored-*
  syncPeriod: 5m
  verbosity: 2
status:
  conditions:
  - lastTransitionTime: "2026-12-30T12:20:46Z"
    message: no setting is rejected
    observedGeneration: 1
    reason: Valid
    status: "True"
    type: Valid
  - lastTransitionTime: "2026-12-30T12:20:48Z"
    message: every selected provider runs with the settings that suit it
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  findings:
  - code: no-effect
    field: spec.providers.include[0]
    message: '"stored-*" matches no known provider; `capiflags catalog` lists them'
    severity: warning
    subject: DefaultTuning
  - code: no-effect
    field: spec.providers.exclude[0]
    message: '"stored-other" matches no known provider; `capiflags catalog` lists
      them'
    severity: warning
    subject: DefaultTuning
  observedGeneration: 1
  providers:
  - applied:
    - default: "false"
      gate: NamespaceScopedZones
      name: feature-gates
      source: spec.featureGates[NamespaceScopedZones]
      value: "true"
    - default: "200"
      name: kube-api-burst
      source: spec.kubeAPI.burst
      value: "300"
    - default: "100"
      name: kube-api-qps
      source: spec.kubeAPI.qps
      value: "150"
    - default: 15s
      name: leader-elect-lease-duration
      source: spec.leaderElection.leaseDuration
      value: 1m
    - default: 10s
      name: leader-elect-renew-deadline
      source: spec.leaderElection.renewDeadline
      value: 40s
    - default: 2s
      name: leader-elect-retry-period
      source: spec.leaderElection.retryPeriod
      value: 5s
    - default: "10"
      name: providerserviceaccount-concurrency
      source: spec.maxConcurrentReconciles
      value: "30"
    - default: "10"
      name: servicediscovery-concurrency
      source: spec.maxConcurrentReconciles
      value: "30"
    - default: 10m0s
      name: sync-period
      source: spec.syncPeriod
      value: 5m
    - default: "10"
      name: virtualmachinegroup-concurrency
      source: spec.maxConcurrentReconciles
      value: "30"
    - default: "10"
      name: vspherecluster-concurrency
      source: spec.maxConcurrentReconciles
      value: "30"
    - default: "10"
      name: vsphereclusteridentity-concurrency
      source: spec.maxConcurrentReconciles
      value: "30"
    - default: "10"
      name: vspheredeploymentzone-concurrency
      source: spec.maxConcurrentReconciles
      value: "30"
    - default: "10"
      name: vspheremachine-concurrency
      source: spec.maxConcurrentReconciles
      value: "30"
    - default: "10"
      name: vspheremachinetemplate-concurrency
      source: spec.maxConcurrentReconciles
      value: "30"
    deployment: capv-controller-manager
    namespace: tuned
    provider: infrastructure-vsphere
    skipped:
    - field: spec.maxConcurrentReconciles
      message: 'skips --vspherevm-concurrency for infrastructure-vsphere v1.16.1:
        another setting has it'
    - field: spec.verbosity
      message: 'skips --v for infrastructure-vsphere v1.16.1: another setting has
        it'
    state: Applied
  - applied:
    - default: "false"
      gate: NamespaceScopedZones
      name: feature-gates
      source: spec.featureGates[NamespaceScopedZones]
      value: "true"
    - default: "200"
      name: kube-api-burst
      source: spec.kubeAPI.burst
      value: "300"
    - default: "100"
      name: kube-api-qps
      source: spec.kubeAPI.qps
      value: "150"
    - default: 15s
      name: leader-elect-lease-duration
      source: spec.leaderElection.leaseDuration
      value: 1m
    - default: 10s
      name: leader-elect-renew-deadline
      source: spec.leaderElection.renewDeadline
      value: 40s
    - default: 2s
      name: leader-elect-retry-period
      source: spec.leaderElection.retryPeriod
      value: 5s
    - default: "10"
      name: providerserviceaccount-concurrency
      source: spec.maxConcurrentReconciles
      value: "30"
    - default: "10"
      name: servicediscovery-concurrency
      source: spec.maxConcurrentReconciles
      value: "30"
    - default: "2"
      name: v
      source: spec.verbosity
      value: "2"
    - default: "10"
      name: virtualmachinegroup-concurrency
      source: spec.maxConcurrentReconciles
      value: "30"
    - default: "10"
      name: vspherecluster-concurrency
      source: spec.maxConcurrentReconciles
      value: "30"
    - default: "10"
      name: vsphereclusteridentity-concurrency
      source: spec.maxConcurrentReconciles
      value: "30"
    - default: "10"
      name: vspheredeploymentzone-concurrency
      source: spec.maxConcurrentReconciles
      value: "30"
    - default: "10"
      name: vspheremachine-concurrency
      source: spec.maxConcurrentReconciles
      value: "30"
    - default: "10"
      name: vspheremachinetemplate-concurrency
      source: spec.maxConcurrentReconciles
      value: "30"
    - default: "10"
      name: vspherevm-concurrency
      source: spec.maxConcurrentReconciles
      value: "30"
    deployment: capv-controller-manager
    namespace: owned
    provider: infrastructure-vsphere
    skipped:
    - field: spec.syncPeriod
      message: 'skips --sync-period for infrastructure-vsphere v1.16.1: another setting
        has it'
    state: Applied
---
apiVersion: capiflags.io/v1alpha1
kind: ProviderFlagSet
metadata:
  annotations:
    capiflags.io/image-id: widget-concurrency
  creationTimestamp: "2026-12-30T12:20:51Z"
  generation: 1
  labels:
    capiflags.io/learnt: "true"
  name: learnt-infrastructure-acme-4ebf686df3
  namespace: learned
  resourceVersion: "424"
  uid: 2040a522-77fb-40cf-a86e-9fbc8da4629f
spec:
  flags:
  - default: "false"
    name: leader-elect
    role: LeaderElection
    type: bool
  - name: secret
    type: unknown
  - default: "1"
    name: widget-concurrency
    role: Reconciler
    type: int
  image: example.com/acme:nightly
  parser: pflag
  provider: infrastructure-acme
  version: nightly
---
apiVersion: capiflags.io/v1alpha1
kind: ProviderTuning
metadata:
  creationTimestamp: "2026-12-30T12:20:48Z"
  generation: 2
  name: vsphere
  namespace: paused
  resourceVersion: "395"
  uid: 4de779e0-16e5-4cc8-b85d-ffffd2674d44
spec:
  concurrency:
    VSphereVM: 40
  paused: true
  provider: infrastructure-vsphere
status:
  applied:
    baseDigest: b88234f0225417830b5f873e
    generation: 1
    outputDigest: 86ebafd16dc0dabcd0438d6b
    spec:
      concurrency:
        VSphereVM: 20
      provider: infrastructure-vsphere
  conditions:
  - lastTransitionTime: "2026-12-30T12:20:49Z"
    message: no setting is rejected
    observedGeneration: 2
    reason: Valid
    status: "True"
    type: Valid
  - lastTransitionTime: "2026-12-30T12:20:49Z"
    message: the settings last applied are held; edits wait until spec.paused is false
    observedGeneration: 2
    reason: Paused
    status: "False"
    type: Applied
  - lastTransitionTime: "2026-12-30T12:20:49Z"
    message: deleting the tuning restores the installer's arguments
    observedGeneration: 2
    reason: Restorable
    status: "True"
    type: Restorable
  - lastTransitionTime: "2026-12-30T12:20:49Z"
    message: the settings last applied are held; edits wait until spec.paused is false
    observedGeneration: 2
    reason: Paused
    status: "False"
    type: Ready
  confidence: Verified
  container: manager
  deployment: capv-controller-manager
  findings:
  - code: paused
    field: spec.paused
    message: the tuning is paused, so the Deployment keeps the arguments that it has;
      set paused to false to apply it
    severity: warning
    subject: ProviderTuning
  flags:
  - default: "10"
    name: vspherevm-concurrency
    source: spec.concurrency[VSphereVM]
    value: "20"
  observedGeneration: 2
  release: v1.16.1
  rollout:
    state: Complete
  version: v1.16.1
---
apiVersion: capiflags.io/v1alpha1
kind: ProviderTuning
metadata:
  creationTimestamp: "2026-12-30T12:20:46Z"
  generation: 1
  name: vsphere
  namespace: tuned
  resourceVersion: "314"
  uid: 46529587-6628-463a-840b-f996d096b2ff
spec:
  concurrency:
    VSphereVM: 50
  featureGates:
    NodeAntiAffinity: true
  provider: infrastructure-vsphere
  removeFlags:
  - profiler-address
  verbosity: 3
status:
  applied:
    baseDigest: 2b605a0cabdb45f429b954c7
    generation: 1
    outputDigest: c92ae5b279ea7f5d7e9b32df
    spec:
      concurrency:
        VSphereVM: 50
      featureGates:
        NodeAntiAffinity: true
      provider: infrastructure-vsphere
      removeFlags:
      - profiler-address
      verbosity: 3
  conditions:
  - lastTransitionTime: "2026-12-30T12:20:47Z"
    message: no setting is rejected
    observedGeneration: 1
    reason: Valid
    status: "True"
    type: Valid
  - lastTransitionTime: "2026-12-30T12:20:47Z"
    message: Deployment capv-controller-manager has the settings
    observedGeneration: 1
    reason: Applied
    status: "True"
    type: Applied
  - lastTransitionTime: "2026-12-30T12:20:47Z"
    message: deleting the tuning restores the installer's arguments
    observedGeneration: 1
    reason: Restorable
    status: "True"
    type: Restorable
  - lastTransitionTime: "2026-12-30T12:20:47Z"
    message: the pods of Deployment capv-controller-manager run with the settings
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  confidence: Verified
  container: manager
  deployment: capv-controller-manager
  flags:
  - default: "false"
    gate: NamespaceScopedZones
    name: feature-gates
    source: spec.featureGates[NamespaceScopedZones]
    value: "true"
  - default: "false"
    gate: NodeAntiAffinity
    name: feature-gates
    source: spec.featureGates[NodeAntiAffinity]
    value: "true"
  - default: "200"
    name: kube-api-burst
    source: spec.kubeAPI.burst
    value: "300"
  - default: "100"
    name: kube-api-qps
    source: spec.kubeAPI.qps
    value: "150"
  - default: 15s
    name: leader-elect-lease-duration
    source: spec.leaderElection.leaseDuration
    value: 1m
  - default: 10s
    name: leader-elect-renew-deadline
    source: spec.leaderElection.renewDeadline
    value: 40s
  - default: 2s
    name: leader-elect-retry-period
    source: spec.leaderElection.retryPeriod
    value: 5s
  - name: profiler-address
    removed: true
    source: spec.removeFlags[0]
  - default: "10"
    name: providerserviceaccount-concurrency
    source: spec.maxConcurrentReconciles
    value: "30"
  - default: "10"
    name: servicediscovery-concurrency
    source: spec.maxConcurrentReconciles
    value: "30"
  - default: 10m0s
    name: sync-period
    source: spec.syncPeriod
    value: 5m
  - default: "2"
    name: v
    source: spec.verbosity
    value: "3"
  - default: "10"
    name: virtualmachinegroup-concurrency
    source: spec.maxConcurrentReconciles
    value: "30"
  - default: "10"
    name: vspherecluster-concurrency
    source: spec.maxConcurrentReconciles
    value: "30"
  - default: "10"
    name: vsphereclusteridentity-concurrency
    source: spec.maxConcurrentReconciles
    value: "30"
  - default: "10"
    name: vspheredeploymentzone-concurrency
    source: spec.maxConcurrentReconciles
    value: "30"
  - default: "10"
    name: vspheremachine-concurrency
    source: spec.maxConcurrentReconciles
    value: "30"
  - default: "10"
    name: vspheremachinetemplate-concurrency
    source: spec.maxConcurrentReconciles
    value: "30"
  - default: "10"
    name: vspherevm-concurrency
    source: spec.concurrency[VSphereVM]
    value: "50"
  observedGeneration: 1
  release: v1.16.1
  rollout:
    state: Complete
  version: v1.16.1
---
apiVersion: capiflags.io/v1alpha1
kind: ProviderTuning
metadata:
  creationTimestamp: "2026-12-30T12:20:49Z"
  generation: 1
  name: acme
  namespace: learned
  resourceVersion: "429"
  uid: 843dc2a3-0e19-4263-b1f2-155953cd15a6
spec:
  maxConcurrentReconciles: 20
  provider: infrastructure-acme
status:
  applied:
    baseDigest: 298feaf54f067b68c42b5374
    generation: 1
    outputDigest: aad7c011b94c4a554f2c5eda
    spec:
      maxConcurrentReconciles: 20
      provider: infrastructure-acme
  conditions:
  - lastTransitionTime: "2026-12-30T12:20:51Z"
    message: no setting is rejected
    observedGeneration: 1
    reason: Valid
    status: "True"
    type: Valid
  - lastTransitionTime: "2026-12-30T12:20:51Z"
    message: Deployment acme-controller-manager has the settings
    observedGeneration: 1
    reason: Applied
    status: "True"
    type: Applied
  - lastTransitionTime: "2026-12-30T12:20:50Z"
    message: deleting the tuning restores the installer's arguments
    observedGeneration: 1
    reason: Restorable
    status: "True"
    type: Restorable
  - lastTransitionTime: "2026-12-30T12:20:50Z"
    message: waiting for the new pods of Deployment acme-controller-manager
    observedGeneration: 1
    reason: RollingOut
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-30T12:20:51Z"
    message: learnt 3 flags and 0 feature gates from the image, and stored them in
      the ProviderFlagSet learnt-infrastructure-acme-4ebf686df3
    observedGeneration: 1
    reason: Learnt
    status: "True"
    type: Learnt
  confidence: Verified
  container: manager
  deployment: acme-controller-manager
  flags:
  - default: "1"
    name: widget-concurrency
    source: spec.maxConcurrentReconciles
    value: "20"
  observedGeneration: 1
  release: nightly
  rollout:
    state: Progressing
  version: nightly
---
apiVersion: operator.cluster.x-k8s.io/v1alpha2
kind: InfrastructureProvider
metadata:
  creationTimestamp: "2026-12-30T12:20:48Z"
  generation: 1
  name: vsphere
  namespace: untagged
  resourceVersion: "335"
  uid: b5b368cb-5747-4713-a549-ec59f6598c4f
spec:
  manager:
    maxConcurrentReconciles: 15
    verbosity: 1
  version: v1.11.0
---
apiVersion: operator.cluster.x-k8s.io/v1alpha2
kind: InfrastructureProvider
metadata:
  creationTimestamp: "2026-12-30T12:20:47Z"
  generation: 1
  name: vsphere
  namespace: owned
  resourceVersion: "320"
  uid: b5a6ecfc-340c-4524-bc65-d5bce38ffd0d
spec:
  manager:
    syncPeriod: 10m
    verbosity: 1
  version: v1.16.1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    capiflags.io/record: '{"format":1,"container":"manager","base":{"args":["--leader-elect","--diagnostics-address=:8443","--insecure-diagnostics=false","--v=4","--feature-gates=NodeAntiAffinity=false"]},"output":{"args":["--leader-elect","--diagnostics-address=:8443","--insecure-diagnostics=false","--v=4","--feature-gates=NodeAntiAffinity=false","--vspherevm-concurrency=20"]},"catalog":15,"tuning":{"name":"vsphere","uid":"4de779e0-16e5-4cc8-b85d-ffffd2674d44","generation":1,"spec":{"provider":"infrastructure-vsphere","concurrency":{"VSphereVM":20}}}}'
    deployment.kubernetes.io/revision: "2"
  creationTimestamp: "2026-12-30T12:20:48Z"
  generation: 2
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
    clusterctl.cluster.x-k8s.io: ""
    control-plane: controller-manager
  name: capv-controller-manager
  namespace: paused
  resourceVersion: "391"
  uid: 028ac929-d3cf-456d-ac0d-645df9a5e4c3
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      cluster.x-k8s.io/provider: infrastructure-vsphere
      control-plane: capv-controller-manager
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        cluster.x-k8s.io/provider: infrastructure-vsphere
        control-plane: capv-controller-manager
    spec:
      containers:
      - args:
        - --leader-elect
        - --diagnostics-address=:8443
        - --insecure-diagnostics=false
        - --v=4
        - --feature-gates=NodeAntiAffinity=false
        - --vspherevm-concurrency=20
        image: registry.k8s.io/cluster-api-vsphere/cluster-api-vsphere-controller:v1.16.1
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 3
          httpGet:
            path: /healthz
            port: healthz
            scheme: HTTP
          periodSeconds: 10
          successThreshold: 1
          timeoutSeconds: 1
        name: manager
        ports:
        - containerPort: 9440
          name: healthz
          protocol: TCP
        readinessProbe:
          failureThreshold: 3
          httpGet:
            path: /readyz
            port: healthz
            scheme: HTTP
          periodSeconds: 10
          successThreshold: 1
          timeoutSeconds: 1
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: FallbackToLogsOnError
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  availableReplicas: 1
  conditions:
  - lastTransitionTime: "2026-12-30T12:20:49Z"
    lastUpdateTime: "2026-12-30T12:20:49Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-30T12:20:48Z"
    lastUpdateTime: "2026-12-30T12:20:49Z"
    message: ReplicaSet "capv-controller-manager-7cc8655c88" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 2
  readyReplicas: 1
  replicas: 1
  updatedReplicas: 1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    capiflags.io/record: '{"format":1,"container":"manager","base":{"args":["--leader-elect","--diagnostics-address=:8443","--insecure-diagnostics=false","--v=4","--feature-gates=NodeAntiAffinity=false","--profiler-address=localhost:6060"]},"output":{"args":["--leader-elect","--diagnostics-address=:8443","--insecure-diagnostics=false","--v=3","--feature-gates=NodeAntiAffinity=true,NamespaceScopedZones=true","--kube-api-burst=300","--kube-api-qps=150","--leader-elect-lease-duration=1m","--leader-elect-renew-deadline=40s","--leader-elect-retry-period=5s","--providerserviceaccount-concurrency=30","--servicediscovery-concurrency=30","--sync-period=5m","--virtualmachinegroup-concurrency=30","--vspherecluster-concurrency=30","--vsphereclusteridentity-concurrency=30","--vspheredeploymentzone-concurrency=30","--vspheremachine-concurrency=30","--vspheremachinetemplate-concurrency=30","--vspherevm-concurrency=50"]},"catalog":15,"tuning":{"name":"vsphere","uid":"46529587-6628-463a-840b-f996d096b2ff","generation":1,"spec":{"provider":"infrastructure-vsphere","concurrency":{"VSphereVM":50},"verbosity":3,"featureGates":{"NodeAntiAffinity":true},"removeFlags":["profiler-address"]}},"defaults":{"maxConcurrentReconciles":30,"syncPeriod":"5m0s","kubeAPI":{"qps":150,"burst":300},"verbosity":2,"leaderElection":{"leaseDuration":"1m0s","renewDeadline":"40s","retryPeriod":"5s"},"featureGates":{"NamespaceScopedZones":true}}}'
    deployment.kubernetes.io/revision: "2"
  creationTimestamp: "2026-12-30T12:20:46Z"
  generation: 2
  labels:
    cluster.x-k8s.io/provider: stored-vsphere
  name: capv-controller-manager
  namespace: tuned
  resourceVersion: "313"
  uid: c240723e-d3a1-41f7-b446-fb391295c8bf
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      cluster.x-k8s.io/provider: infrastructure-vsphere
      control-plane: capv-controller-manager
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        cluster.x-k8s.io/provider: infrastructure-vsphere
        control-plane: capv-controller-manager
    spec:
      containers:
      - args:
        - --leader-elect
        - --diagnostics-address=:8443
        - --insecure-diagnostics=false
        - --v=3
        - --feature-gates=NodeAntiAffinity=true,NamespaceScopedZones=true
        - --kube-api-burst=300
        - --kube-api-qps=150
        - --leader-elect-lease-duration=1m
        - --leader-elect-renew-deadline=40s
        - --leader-elect-retry-period=5s
        - --providerserviceaccount-concurrency=30
        - --servicediscovery-concurrency=30
        - --sync-period=5m
        - --virtualmachinegroup-concurrency=30
        - --vspherecluster-concurrency=30
        - --vsphereclusteridentity-concurrency=30
        - --vspheredeploymentzone-concurrency=30
        - --vspheremachine-concurrency=30
        - --vspheremachinetemplate-concurrency=30
        - --vspherevm-concurrency=50
        image: registry.k8s.io/cluster-api-vsphere/cluster-api-vsphere-controller:v1.16.1
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 3
          httpGet:
            path: /healthz
            port: healthz
            scheme: HTTP
          periodSeconds: 10
          successThreshold: 1
          timeoutSeconds: 1
        name: manager
        ports:
        - containerPort: 9440
          name: healthz
          protocol: TCP
        readinessProbe:
          failureThreshold: 3
          httpGet:
            path: /readyz
            port: healthz
            scheme: HTTP
          periodSeconds: 10
          successThreshold: 1
          timeoutSeconds: 1
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: FallbackToLogsOnError
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  availableReplicas: 1
  conditions:
  - lastTransitionTime: "2026-12-30T12:20:47Z"
    lastUpdateTime: "2026-12-30T12:20:47Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-30T12:20:46Z"
    lastUpdateTime: "2026-12-30T12:20:47Z"
    message: ReplicaSet "capv-controller-manager-76cff94967" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 2
  readyReplicas: 1
  replicas: 1
  updatedReplicas: 1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    capiflags.io/record: '{"format":1,"container":"manager","base":{"args":["--leader-elect","--diagnostics-address=:8443","--insecure-diagnostics=false","--v=4","--feature-gates=NodeAntiAffinity=false","--max-concurrent-reconciles=15"]},"output":{"args":["--leader-elect","--diagnostics-address=:8443","--insecure-diagnostics=false","--v=4","--feature-gates=NodeAntiAffinity=false","--providerserviceaccount-concurrency=15","--servicediscovery-concurrency=15","--vspherecluster-concurrency=15","--vsphereclusteridentity-concurrency=15","--vspheredeploymentzone-concurrency=15","--vspheremachine-concurrency=15","--vspherevm-concurrency=15"]},"image":"registry.k8s.io/cluster-api-vsphere/cluster-api-vsphere-controller:main","version":"v1.11.0","catalog":15}'
    deployment.kubernetes.io/revision: "1"
  creationTimestamp: "2026-12-30T12:20:48Z"
  generation: 1
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
    clusterctl.cluster.x-k8s.io: ""
    control-plane: controller-manager
  name: capv-controller-manager
  namespace: untagged
  ownerReferences:
  - apiVersion: operator.cluster.x-k8s.io/v1alpha2
    kind: InfrastructureProvider
    name: vsphere
    uid: b5b368cb-5747-4713-a549-ec59f6598c4f
  resourceVersion: "369"
  uid: 20259971-89c6-4e99-b0fd-5fe03b10cb2c
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      cluster.x-k8s.io/provider: infrastructure-vsphere
      control-plane: capv-controller-manager
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        cluster.x-k8s.io/provider: infrastructure-vsphere
        control-plane: capv-controller-manager
    spec:
      containers:
      - args:
        - --leader-elect
        - --diagnostics-address=:8443
        - --insecure-diagnostics=false
        - --v=4
        - --feature-gates=NodeAntiAffinity=false
        - --providerserviceaccount-concurrency=15
        - --servicediscovery-concurrency=15
        - --vspherecluster-concurrency=15
        - --vsphereclusteridentity-concurrency=15
        - --vspheredeploymentzone-concurrency=15
        - --vspheremachine-concurrency=15
        - --vspherevm-concurrency=15
        image: registry.k8s.io/cluster-api-vsphere/cluster-api-vsphere-controller:main
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 3
          httpGet:
            path: /healthz
            port: healthz
            scheme: HTTP
          periodSeconds: 10
          successThreshold: 1
          timeoutSeconds: 1
        name: manager
        ports:
        - containerPort: 9440
          name: healthz
          protocol: TCP
        readinessProbe:
          failureThreshold: 3
          httpGet:
            path: /readyz
            port: healthz
            scheme: HTTP
          periodSeconds: 10
          successThreshold: 1
          timeoutSeconds: 1
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: FallbackToLogsOnError
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  availableReplicas: 1
  conditions:
  - lastTransitionTime: "2026-12-30T12:20:48Z"
    lastUpdateTime: "2026-12-30T12:20:48Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-30T12:20:48Z"
    lastUpdateTime: "2026-12-30T12:20:48Z"
    message: ReplicaSet "capv-controller-manager-5b6f688764" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 1
  readyReplicas: 1
  replicas: 1
  updatedReplicas: 1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    capiflags.io/record: '{"format":1,"container":"manager","base":{"args":["--leader-elect","--secret"]},"output":{"args":["--leader-elect","--secret","--widget-concurrency=20"]},"catalog":15,"tuning":{"name":"acme","uid":"843dc2a3-0e19-4263-b1f2-155953cd15a6","generation":1,"spec":{"provider":"infrastructure-acme","maxConcurrentReconciles":20}}}'
    deployment.kubernetes.io/revision: "2"
  creationTimestamp: "2026-12-30T12:20:49Z"
  generation: 2
  labels:
    cluster.x-k8s.io/provider: infrastructure-acme
    clusterctl.cluster.x-k8s.io: ""
    control-plane: controller-manager
  name: acme-controller-manager
  namespace: learned
  resourceVersion: "437"
  uid: 5b113568-411b-4f87-ba90-722d6b78d814
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      cluster.x-k8s.io/provider: infrastructure-acme
      control-plane: acme-controller-manager
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        cluster.x-k8s.io/provider: infrastructure-acme
        control-plane: acme-controller-manager
    spec:
      containers:
      - args:
        - --leader-elect
        - --secret
        - --widget-concurrency=20
        image: example.com/acme:nightly
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 3
          httpGet:
            path: /healthz
            port: healthz
            scheme: HTTP
          periodSeconds: 10
          successThreshold: 1
          timeoutSeconds: 1
        name: manager
        ports:
        - containerPort: 9440
          name: healthz
          protocol: TCP
        readinessProbe:
          failureThreshold: 3
          httpGet:
            path: /readyz
            port: healthz
            scheme: HTTP
          periodSeconds: 10
          successThreshold: 1
          timeoutSeconds: 1
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: FallbackToLogsOnError
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  conditions:
  - lastTransitionTime: "2026-12-30T12:20:49Z"
    lastUpdateTime: "2026-12-30T12:20:49Z"
    message: Deployment does not have minimum availability.
    reason: MinimumReplicasUnavailable
    status: "False"
    type: Available
  - lastTransitionTime: "2026-12-30T12:20:49Z"
    lastUpdateTime: "2026-12-30T12:20:51Z"
    message: ReplicaSet "acme-controller-manager-cb847b46" is progressing.
    reason: ReplicaSetUpdated
    status: "True"
    type: Progressing
  observedGeneration: 2
  replicas: 2
  unavailableReplicas: 2
  updatedReplicas: 1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    capiflags.io/record: '{"format":1,"container":"manager","base":{"args":["--leader-elect","--diagnostics-address=:8443","--insecure-diagnostics=false","--v=4","--feature-gates=NodeAntiAffinity=false","--sync-period=600s"]},"output":{"args":["--leader-elect","--diagnostics-address=:8443","--insecure-diagnostics=false","--v=2","--feature-gates=NodeAntiAffinity=false,NamespaceScopedZones=true","--sync-period=600s","--kube-api-burst=300","--kube-api-qps=150","--leader-elect-lease-duration=1m","--leader-elect-renew-deadline=40s","--leader-elect-retry-period=5s","--providerserviceaccount-concurrency=30","--servicediscovery-concurrency=30","--virtualmachinegroup-concurrency=30","--vspherecluster-concurrency=30","--vsphereclusteridentity-concurrency=30","--vspheredeploymentzone-concurrency=30","--vspheremachine-concurrency=30","--vspheremachinetemplate-concurrency=30","--vspherevm-concurrency=30"]},"catalog":15,"defaults":{"maxConcurrentReconciles":30,"syncPeriod":"5m0s","kubeAPI":{"qps":150,"burst":300},"verbosity":2,"leaderElection":{"leaseDuration":"1m0s","renewDeadline":"40s","retryPeriod":"5s"},"featureGates":{"NamespaceScopedZones":true}},"explicit":["sync-period"]}'
    deployment.kubernetes.io/revision: "1"
  creationTimestamp: "2026-12-30T12:20:48Z"
  generation: 1
  labels:
    cluster.x-k8s.io/provider: stored-vsphere
  name: capv-controller-manager
  namespace: owned
  ownerReferences:
  - apiVersion: operator.cluster.x-k8s.io/v1alpha2
    kind: InfrastructureProvider
    name: vsphere
    uid: b5a6ecfc-340c-4524-bc65-d5bce38ffd0d
  resourceVersion: "338"
  uid: 7088133c-27bd-4cc1-91e9-49cfeab04efb
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      cluster.x-k8s.io/provider: infrastructure-vsphere
      control-plane: capv-controller-manager
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        cluster.x-k8s.io/provider: infrastructure-vsphere
        control-plane: capv-controller-manager
    spec:
      containers:
      - args:
        - --leader-elect
        - --diagnostics-address=:8443
        - --insecure-diagnostics=false
        - --v=2
        - --feature-gates=NodeAntiAffinity=false,NamespaceScopedZones=true
        - --sync-period=600s
        - --kube-api-burst=300
        - --kube-api-qps=150
        - --leader-elect-lease-duration=1m
        - --leader-elect-renew-deadline=40s
        - --leader-elect-retry-period=5s
        - --providerserviceaccount-concurrency=30
        - --servicediscovery-concurrency=30
        - --virtualmachinegroup-concurrency=30
        - --vspherecluster-concurrency=30
        - --vsphereclusteridentity-concurrency=30
        - --vspheredeploymentzone-concurrency=30
        - --vspheremachine-concurrency=30
        - --vspheremachinetemplate-concurrency=30
        - --vspherevm-concurrency=30
        image: registry.k8s.io/cluster-api-vsphere/cluster-api-vsphere-controller:v1.16.1
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 3
          httpGet:
            path: /healthz
            port: healthz
            scheme: HTTP
          periodSeconds: 10
          successThreshold: 1
          timeoutSeconds: 1
        name: manager
        ports:
        - containerPort: 9440
          name: healthz
          protocol: TCP
        readinessProbe:
          failureThreshold: 3
          httpGet:
            path: /readyz
            port: healthz
            scheme: HTTP
          periodSeconds: 10
          successThreshold: 1
          timeoutSeconds: 1
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: FallbackToLogsOnError
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  availableReplicas: 1
  conditions:
  - lastTransitionTime: "2026-12-30T12:20:48Z"
    lastUpdateTime: "2026-12-30T12:20:48Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-30T12:20:48Z"
    lastUpdateTime: "2026-12-30T12:20:48Z"
    message: ReplicaSet "capv-controller-manager-fffbfc884" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 1
  readyReplicas: 1
  replicas: 1
  updatedReplicas: 1
