source:
  repository: spectrocloud/cluster-api-provider-maas
  main: [.]
  # The v1 tags are older than v0.6.0 and belong to no release line.
  versions: v0.4.0..v1.0.0

flags:
- {name: machine-concurrency, kinds: [MaasMachine]}
- {name: namespace, versions: v0.6.0.., ineffective: it is only logged and every namespace is still watched}
- {name: v, versions: v0.6.0.., ineffective: the controllers log at a fixed level}

rules:
# Cluster API's cluster cache, which this manager runs, refuses the pair.
- {versions: v0.9.0.., whenGate: ReconcilerRateLimiting, gate: PriorityQueue}
