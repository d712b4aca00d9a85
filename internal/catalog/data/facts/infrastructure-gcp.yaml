source:
  repository: kubernetes-sigs/cluster-api-provider-gcp
  main: [.]
  versions: v1.2.1..

flags:
- {name: gcpcluster-concurrency, kinds: [GCPManagedCluster, GCPManagedControlPlane]}
- {name: gcpmachine-concurrency, versions: ..v1.12.0, kinds: [GCPManagedMachinePool]}
- {name: gcpmachine-concurrency, versions: v1.12.0.., kinds: [GCPManagedMachinePool, GCPMachinePool]}
- {name: "tls-*", versions: ..v1.11.0, fixedIn: v1.11.0, caution: "it reaches the diagnostics server only, not the webhook server"}
- {name: profiler-address, bestEffort: true}

gates:
- {name: GKE, variables: [EXP_CAPG_GKE]}
