source:
  repository: k3s-io/cluster-api-k3s
  main: [bootstrap]
  versions: v0.1.0..

flags:
- {name: concurrency, kinds: [KThreesConfig]}
