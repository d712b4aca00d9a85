source:
  repository: k3s-io/cluster-api-k3s
  main: [controlplane]
  versions: v0.1.0..

flags:
- {name: concurrency, kinds: [KThreesControlPlane, Machine]}

shipped:
- {flags: {metrics-addr: "127.0.0.1:8080"}}
