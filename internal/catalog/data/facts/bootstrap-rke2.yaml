source:
  repository: rancher/cluster-api-provider-rke2
  main: [bootstrap]
  versions: v0.1.0..

flags:
- {name: concurrency, kinds: [RKE2Config]}
- {name: watch-filter, ineffective: it is never read}
- {name: concurrency, versions: ..v0.14.0, ineffective: it is never read}
- {name: profiler-address, versions: ..v0.4.0, bestEffort: true}

rules:
# Cluster API's CRD migrator, which this manager runs, refuses the pair.
- {versions: v0.25.0.., whenGate: ReconcilerRateLimiting, gate: PriorityQueue}
