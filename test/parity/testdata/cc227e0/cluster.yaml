apiVersion: capiflags.io/v1alpha1
kind: ProviderFlagSet
metadata:
  creationTimestamp: '2026-12-25T16:05:39Z'
  generation: 1
  name: acme
  namespace: fork
  resourceVersion: '283'
  uid: 6b39c744-b07f-41f3-b2b0-fa20d0efc558
spec:
  basedOn: v1.16.1
  featureGates:
  - default: false
    name: Snapshots
    stage: Alpha
  flags:
  - default: '1'
    name: snapshot-concurrency
    role: Reconciler
    type: int
  - name: vault
    protected: true
    type: string
  image: example.com/capv:acme
  parser: pflag
  provider: infrastructure-vsphere
  version: v1.16.1-acme.1
---
apiVersion: capiflags.io/v1alpha1
kind: ProviderTuning
metadata:
  creationTimestamp: '2026-12-25T16:05:49Z'
  generation: 1
  name: vsphere
  namespace: fork
  resourceVersion: '405'
  uid: 7087587e-d2ec-4c16-8588-954f90e91d32
spec:
  featureGates:
    Snapshots: true
  maxConcurrentReconciles: 20
  provider: infrastructure-vsphere
status:
  applied:
    baseDigest: 6ef54b006b39e2189d02ca0b
    generation: 1
    outputDigest: c71b4fc8a4e0a411be852669
    spec:
      featureGates:
        Snapshots: true
      maxConcurrentReconciles: 20
      provider: infrastructure-vsphere
  conditions:
  - lastTransitionTime: '2026-12-25T16:05:50Z'
    message: no setting is rejected
    observedGeneration: 1
    reason: Valid
    status: 'True'
    type: Valid
  - lastTransitionTime: '2026-12-25T16:05:50Z'
    message: Deployment capv-controller-manager has the settings
    observedGeneration: 1
    reason: Applied
    status: 'True'
    type: Applied
  - lastTransitionTime: '2026-12-25T16:05:50Z'
    message: deleting the tuning restores the installer's arguments
    observedGeneration: 1
    reason: Restorable
    status: 'True'
    type: Restorable
  - lastTransitionTime: '2026-12-25T16:05:52Z'
    message: the pods of Deployment capv-controller-manager run with the settings
    observedGeneration: 1
    reason: Ready
    status: 'True'
    type: Ready
  confidence: Verified
  container: manager
  deployment: capv-controller-manager
  flags:
  - default: 'false'
    gate: Snapshots
    name: feature-gates
    source: spec.featureGates[Snapshots]
    value: 'true'
  - default: '10'
    name: providerserviceaccount-concurrency
    source: spec.maxConcurrentReconciles
    value: '20'
  - default: '10'
    name: servicediscovery-concurrency
    source: spec.maxConcurrentReconciles
    value: '20'
  - default: '1'
    name: snapshot-concurrency
    source: spec.maxConcurrentReconciles
    value: '20'
  - default: '10'
    name: virtualmachinegroup-concurrency
    source: spec.maxConcurrentReconciles
    value: '20'
  - default: '10'
    name: vspherecluster-concurrency
    source: spec.maxConcurrentReconciles
    value: '20'
  - default: '10'
    name: vsphereclusteridentity-concurrency
    source: spec.maxConcurrentReconciles
    value: '20'
  - default: '10'
    name: vspheredeploymentzone-concurrency
    source: spec.maxConcurrentReconciles
    value: '20'
  - default: '10'
    name: vspheremachine-concurrency
    source: spec.maxConcurrentReconciles
    value: '20'
  - default: '10'
    name: vspheremachinetemplate-concurrency
    source: spec.maxConcurrentReconciles
    value: '20'
  - default: '10'
    name: vspherevm-concurrency
    source: spec.maxConcurrentReconciles
    value: '20'
  observedGeneration: 1
  release: v1.16.1-acme.1
  rollout:
    state: Complete
  version: v1.16.1-acme.1
---
apiVersion: capiflags.io/v1alpha1
kind: ProviderTuning
metadata:
  creationTimestamp: '2026-12-25T16:05:46Z'
  generation: 2
  name: vsphere
  namespace: paused
  resourceVersion: '408'
  uid: f3147557-54dd-43b3-a8c5-c5e586c07992
spec:
  paused: true
  provider: infrastructure-vsphere
  verbosity: 3
status:
  applied:
    baseDigest: 512ed80c92d53b14abc7c3f7
    generation: 1
    outputDigest: 210e6bdf53288d7d0f91e434
    spec:
      provider: infrastructure-vsphere
      verbosity: 1
  conditions:
  - lastTransitionTime: '2026-12-25T16:05:47Z'
    message: no setting is rejected
    observedGeneration: 2
    reason: Valid
    status: 'True'
    type: Valid
  - lastTransitionTime: '2026-12-25T16:05:54Z'
    message: the settings last applied are held; edits wait until spec.paused is false
    observedGeneration: 2
    reason: Paused
    status: 'False'
    type: Applied
  - lastTransitionTime: '2026-12-25T16:05:47Z'
    message: deleting the tuning restores the installer's arguments
    observedGeneration: 2
    reason: Restorable
    status: 'True'
    type: Restorable
  - lastTransitionTime: '2026-12-25T16:05:54Z'
    message: the settings last applied are held; edits wait until spec.paused is false
    observedGeneration: 2
    reason: Paused
    status: 'False'
    type: Ready
  confidence: Verified
  container: manager
  deployment: capv-controller-manager
  flags:
  - default: '2'
    name: v
    source: spec.verbosity
    value: '1'
  observedGeneration: 2
  release: v1.11.0
  rollout:
    state: Complete
  version: v1.11.0
---
apiVersion: capiflags.io/v1alpha1
kind: ProviderTuning
metadata:
  creationTimestamp: '2026-12-25T16:05:42Z'
  generation: 1
  name: vsphere
  namespace: tuned
  resourceVersion: '356'
  uid: 5ccd1155-9dc6-4cd0-9e39-31c7557857aa
spec:
  concurrency:
    VSphereVM: 50
  featureGates:
    NodeAntiAffinity: true
  flags:
    contention-profiling: true
    watch-filter: team
    webhook-port: 9444
  kubeAPI:
    burst: 150
    qps: 75.5
  maxConcurrentReconciles: 5
  provider: infrastructure-vsphere
  removeFlags:
  - profiler-address
  syncPeriod: 90m
  target:
    container: manager
    deployment: capv-controller-manager
  verbosity: 2
status:
  applied:
    baseDigest: 73a0f29e9379cbc98d382946
    generation: 1
    outputDigest: 7c6189eb80087a1d21635627
    spec:
      concurrency:
        VSphereVM: 50
      featureGates:
        NodeAntiAffinity: true
      flags:
        contention-profiling: true
        watch-filter: team
        webhook-port: 9444
      kubeAPI:
        burst: 150
        qps: 75.5
      maxConcurrentReconciles: 5
      provider: infrastructure-vsphere
      removeFlags:
      - profiler-address
      syncPeriod: 1h30m0s
      target:
        container: manager
        deployment: capv-controller-manager
      verbosity: 2
  conditions:
  - lastTransitionTime: '2026-12-25T16:05:43Z'
    message: no setting is rejected
    observedGeneration: 1
    reason: Valid
    status: 'True'
    type: Valid
  - lastTransitionTime: '2026-12-25T16:05:43Z'
    message: Deployment capv-controller-manager has the settings
    observedGeneration: 1
    reason: Applied
    status: 'True'
    type: Applied
  - lastTransitionTime: '2026-12-25T16:05:43Z'
    message: deleting the tuning restores the installer's arguments
    observedGeneration: 1
    reason: Restorable
    status: 'True'
    type: Restorable
  - lastTransitionTime: '2026-12-25T16:05:46Z'
    message: the pods of Deployment capv-controller-manager run with the settings
    observedGeneration: 1
    reason: Ready
    status: 'True'
    type: Ready
  confidence: Verified
  container: manager
  deployment: capv-controller-manager
  findings:
  - code: caution
    field: spec.flags[webhook-port]
    message: 'take care with --webhook-port: the provider''s Service and container port do not move with it'
    severity: warning
    subject: ProviderTuning
  - code: below-default
    field: spec.kubeAPI.burst
    message: is below the default of --kube-api-burst (200); raise it unless you mean to slow the provider
    severity: warning
    subject: ProviderTuning
  - code: below-default
    field: spec.kubeAPI.qps
    message: is below the default of --kube-api-qps (100); raise it unless you mean to slow the provider
    severity: warning
    subject: ProviderTuning
  - code: below-default
    field: spec.maxConcurrentReconciles
    message: is below the default of --providerserviceaccount-concurrency (10), --servicediscovery-concurrency (10), --virtualmachinegroup-concurrency (10), --vspherecluster-concurrency (10), --vsphereclusteridentity-concurrency (10), --vspheredeploymentzone-concurrency (10), --vspheremachine-concurrency (10) and --vspheremachinetemplate-concurrency (10); raise it unless you mean to slow the provider
    severity: warning
    subject: ProviderTuning
  flags:
  - default: 'false'
    name: contention-profiling
    source: spec.flags[contention-profiling]
    value: 'true'
  - default: 'false'
    gate: NodeAntiAffinity
    name: feature-gates
    source: spec.featureGates[NodeAntiAffinity]
    value: 'true'
  - default: '200'
    name: kube-api-burst
    source: spec.kubeAPI.burst
    value: '150'
  - default: '100'
    name: kube-api-qps
    source: spec.kubeAPI.qps
    value: '75.5'
  - name: profiler-address
    removed: true
    source: spec.removeFlags[0]
  - default: '10'
    name: providerserviceaccount-concurrency
    source: spec.maxConcurrentReconciles
    value: '5'
  - default: '10'
    name: servicediscovery-concurrency
    source: spec.maxConcurrentReconciles
    value: '5'
  - default: 10m0s
    name: sync-period
    source: spec.syncPeriod
    value: 1h30m
  - default: '2'
    name: v
    source: spec.verbosity
    value: '2'
  - default: '10'
    name: virtualmachinegroup-concurrency
    source: spec.maxConcurrentReconciles
    value: '5'
  - default: '10'
    name: vspherecluster-concurrency
    source: spec.maxConcurrentReconciles
    value: '5'
  - default: '10'
    name: vsphereclusteridentity-concurrency
    source: spec.maxConcurrentReconciles
    value: '5'
  - default: '10'
    name: vspheredeploymentzone-concurrency
    source: spec.maxConcurrentReconciles
    value: '5'
  - default: '10'
    name: vspheremachine-concurrency
    source: spec.maxConcurrentReconciles
    value: '5'
  - default: '10'
    name: vspheremachinetemplate-concurrency
    source: spec.maxConcurrentReconciles
    value: '5'
  - default: '10'
    name: vspherevm-concurrency
    source: spec.concurrency[VSphereVM]
    value: '50'
  - name: watch-filter
    source: spec.flags[watch-filter]
    value: team
  - default: '9443'
    name: webhook-port
    source: spec.flags[webhook-port]
    value: '9444'
  observedGeneration: 1
  release: v1.16.1
  rollout:
    state: Complete
  version: v1.16.1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    capiflags.io/record: '{"format":1,"container":"manager","base":{"args":["--leader-elect","--diagnostics-address=:8443","--insecure-diagnostics=false","--v=4","--feature-gates=NodeAntiAffinity=false"]},"output":{"args":["--leader-elect","--diagnostics-address=:8443","--insecure-diagnostics=false","--v=4","--feature-gates=NodeAntiAffinity=false,Snapshots=true","--providerserviceaccount-concurrency=20","--servicediscovery-concurrency=20","--snapshot-concurrency=20","--virtualmachinegroup-concurrency=20","--vspherecluster-concurrency=20","--vsphereclusteridentity-concurrency=20","--vspheredeploymentzone-concurrency=20","--vspheremachine-concurrency=20","--vspheremachinetemplate-concurrency=20","--vspherevm-concurrency=20"]},"catalog":8,"tuning":{"name":"vsphere","uid":"7087587e-d2ec-4c16-8588-954f90e91d32","generation":1,"spec":{"provider":"infrastructure-vsphere","maxConcurrentReconciles":20,"featureGates":{"Snapshots":true}}}}'
    deployment.kubernetes.io/revision: '2'
  creationTimestamp: '2026-12-25T16:05:40Z'
  generation: 2
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
    clusterctl.cluster.x-k8s.io: ''
    control-plane: controller-manager
  name: capv-controller-manager
  namespace: fork
  resourceVersion: '404'
  uid: 837862b8-be73-4519-a828-9ea619ca2bc2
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
        - --feature-gates=NodeAntiAffinity=false,Snapshots=true
        - --providerserviceaccount-concurrency=20
        - --servicediscovery-concurrency=20
        - --snapshot-concurrency=20
        - --virtualmachinegroup-concurrency=20
        - --vspherecluster-concurrency=20
        - --vsphereclusteridentity-concurrency=20
        - --vspheredeploymentzone-concurrency=20
        - --vspheremachine-concurrency=20
        - --vspheremachinetemplate-concurrency=20
        - --vspherevm-concurrency=20
        image: example.com/capv:acme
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
  - lastTransitionTime: '2026-12-25T16:05:41Z'
    lastUpdateTime: '2026-12-25T16:05:41Z'
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: 'True'
    type: Available
  - lastTransitionTime: '2026-12-25T16:05:40Z'
    lastUpdateTime: '2026-12-25T16:05:52Z'
    message: ReplicaSet "capv-controller-manager-654b997dc5" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: 'True'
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
    capiflags.io/record: '{"format":1,"container":"manager","base":{"args":["--leader-elect","--diagnostics-address=:8443","--insecure-diagnostics=false","--v=4","--feature-gates=NodeAntiAffinity=false"]},"output":{"args":["--leader-elect","--diagnostics-address=:8443","--insecure-diagnostics=false","--v=1","--feature-gates=NodeAntiAffinity=false"]},"catalog":8,"tuning":{"name":"vsphere","uid":"f3147557-54dd-43b3-a8c5-c5e586c07992","generation":1,"spec":{"provider":"infrastructure-vsphere","verbosity":1}}}'
    deployment.kubernetes.io/revision: '2'
  creationTimestamp: '2026-12-25T16:05:39Z'
  generation: 2
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
    clusterctl.cluster.x-k8s.io: ''
    control-plane: controller-manager
  name: capv-controller-manager
  namespace: paused
  resourceVersion: '380'
  uid: 783b212e-1dda-420c-972d-c71f397c43f6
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
        - --v=1
        - --feature-gates=NodeAntiAffinity=false
        image: registry.k8s.io/cluster-api-vsphere/cluster-api-vsphere-controller:v1.11.0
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
  - lastTransitionTime: '2026-12-25T16:05:41Z'
    lastUpdateTime: '2026-12-25T16:05:41Z'
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: 'True'
    type: Available
  - lastTransitionTime: '2026-12-25T16:05:39Z'
    lastUpdateTime: '2026-12-25T16:05:49Z'
    message: ReplicaSet "capv-controller-manager-57bbf85fbd" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: 'True'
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
    capiflags.io/record: '{"format":1,"container":"manager","base":{"args":["--leader-elect","--diagnostics-address=:8443","--insecure-diagnostics=false","--v=4","--feature-gates=NodeAntiAffinity=false","--profiler-address=:6060","--sync-period","300s"]},"output":{"args":["--leader-elect","--diagnostics-address=:8443","--insecure-diagnostics=false","--v=2","--feature-gates=NodeAntiAffinity=true","--sync-period","1h30m","--contention-profiling=true","--kube-api-burst=150","--kube-api-qps=75.5","--providerserviceaccount-concurrency=5","--servicediscovery-concurrency=5","--virtualmachinegroup-concurrency=5","--vspherecluster-concurrency=5","--vsphereclusteridentity-concurrency=5","--vspheredeploymentzone-concurrency=5","--vspheremachine-concurrency=5","--vspheremachinetemplate-concurrency=5","--vspherevm-concurrency=50","--watch-filter=team","--webhook-port=9444"]},"catalog":8,"tuning":{"name":"vsphere","uid":"5ccd1155-9dc6-4cd0-9e39-31c7557857aa","generation":1,"spec":{"provider":"infrastructure-vsphere","maxConcurrentReconciles":5,"syncPeriod":"1h30m0s","concurrency":{"VSphereVM":50},"kubeAPI":{"qps":75.5,"burst":150},"verbosity":2,"featureGates":{"NodeAntiAffinity":true},"flags":{"contention-profiling":true,"watch-filter":"team","webhook-port":9444},"removeFlags":["profiler-address"],"target":{"deployment":"capv-controller-manager","container":"manager"}}}}'
    deployment.kubernetes.io/revision: '2'
  creationTimestamp: '2026-12-25T16:05:39Z'
  generation: 2
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
    clusterctl.cluster.x-k8s.io: ''
    control-plane: controller-manager
  name: capv-controller-manager
  namespace: tuned
  resourceVersion: '354'
  uid: a35a1c80-b989-492b-8be3-1df4f494185b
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
        - --feature-gates=NodeAntiAffinity=true
        - --sync-period
        - 1h30m
        - --contention-profiling=true
        - --kube-api-burst=150
        - --kube-api-qps=75.5
        - --providerserviceaccount-concurrency=5
        - --servicediscovery-concurrency=5
        - --virtualmachinegroup-concurrency=5
        - --vspherecluster-concurrency=5
        - --vsphereclusteridentity-concurrency=5
        - --vspheredeploymentzone-concurrency=5
        - --vspheremachine-concurrency=5
        - --vspheremachinetemplate-concurrency=5
        - --vspherevm-concurrency=50
        - --watch-filter=team
        - --webhook-port=9444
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
  - lastTransitionTime: '2026-12-25T16:05:40Z'
    lastUpdateTime: '2026-12-25T16:05:40Z'
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: 'True'
    type: Available
  - lastTransitionTime: '2026-12-25T16:05:39Z'
    lastUpdateTime: '2026-12-25T16:05:46Z'
    message: ReplicaSet "capv-controller-manager-595bdd685b" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: 'True'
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
    capiflags.io/record: '{"format":1,"container":"manager","base":{"args":["--leader-elect","--diagnostics-address=:8443","--insecure-diagnostics=false","--v=4","--feature-gates=NodeAntiAffinity=false","--max-concurrent-reconciles=15"]},"output":{"args":["--leader-elect","--diagnostics-address=:8443","--insecure-diagnostics=false","--v=4","--feature-gates=NodeAntiAffinity=false","--providerserviceaccount-concurrency=15","--servicediscovery-concurrency=15","--virtualmachinegroup-concurrency=15","--vspherecluster-concurrency=15","--vsphereclusteridentity-concurrency=15","--vspheredeploymentzone-concurrency=15","--vspheremachine-concurrency=15","--vspheremachinetemplate-concurrency=15","--vspherevm-concurrency=15"]},"image":"registry.k8s.io/cluster-api-vsphere/cluster-api-vsphere-controller:main","version":"v1.15.3","catalog":8}'
    deployment.kubernetes.io/revision: '1'
  creationTimestamp: '2026-12-25T16:05:40Z'
  generation: 1
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
    clusterctl.cluster.x-k8s.io: ''
    control-plane: controller-manager
  name: capv-controller-manager
  namespace: untagged
  ownerReferences:
  - apiVersion: operator.cluster.x-k8s.io/v1alpha2
    kind: InfrastructureProvider
    name: vsphere
    uid: 293a3ee6-9d3e-41de-a9ed-87361e308aa3
  resourceVersion: '332'
  uid: b5f6b068-4ab0-41d3-aa15-d5467c39be8a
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
        - --virtualmachinegroup-concurrency=15
        - --vspherecluster-concurrency=15
        - --vsphereclusteridentity-concurrency=15
        - --vspheredeploymentzone-concurrency=15
        - --vspheremachine-concurrency=15
        - --vspheremachinetemplate-concurrency=15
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
  - lastTransitionTime: '2026-12-25T16:05:42Z'
    lastUpdateTime: '2026-12-25T16:05:42Z'
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: 'True'
    type: Available
  - lastTransitionTime: '2026-12-25T16:05:41Z'
    lastUpdateTime: '2026-12-25T16:05:42Z'
    message: ReplicaSet "capv-controller-manager-c98c76b8f" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: 'True'
    type: Progressing
  observedGeneration: 1
  readyReplicas: 1
  replicas: 1
  updatedReplicas: 1
