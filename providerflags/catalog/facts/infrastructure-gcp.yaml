source:
  repository: kubernetes-sigs/cluster-api-provider-gcp
  main: [.]
  versions: v1.9.0..

flags:
- {name: gcpcluster-concurrency, kinds: [GCPManagedCluster, GCPManagedControlPlane]}
- {name: gcpmachine-concurrency, versions: ..v1.12.0, kinds: [GCPManagedMachinePool]}
- {name: gcpmachine-concurrency, versions: v1.12.0.., kinds: [GCPManagedMachinePool, GCPMachinePool]}

gates:
- {name: GKE, variables: [EXP_CAPG_GKE]}

shipped:
- {flags: {diagnostics-address: ":8443", feature-gates: "", insecure-diagnostics: "false", v: "0"}}
