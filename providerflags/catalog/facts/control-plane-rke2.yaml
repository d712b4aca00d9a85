source:
  repository: rancher/cluster-api-provider-rke2
  main: [controlplane]
  versions: v0.22.0..

flags:
- {name: concurrency, kinds: [RKE2ControlPlane]}

rules:
# Cluster API's CRD migrator, which this manager runs, refuses the pair.
- {versions: v0.25.0.., whenGate: ReconcilerRateLimiting, gate: PriorityQueue}

shipped:
- {flags: {concurrency: "10", diagnostics-address: ":8443", insecure-diagnostics: "false", v: "0"}}
- {versions: v0.25.0.., flags: {feature-gates: ""}}
