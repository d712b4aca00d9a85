source:
  repository: kubernetes-sigs/cluster-api-provider-nested
  main: [.]
  versions: v0.1.0..
flags:
- {name: profiler-address, bestEffort: true}
