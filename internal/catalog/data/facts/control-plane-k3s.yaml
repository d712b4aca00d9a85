source:
  repository: k3s-io/cluster-api-k3s
  main: [controlplane]
  versions: v0.1.0..

flags:
- {name: concurrency, kinds: [KThreesControlPlane, Machine]}
