source:
  repository: kubernetes-sigs/cluster-api-provider-digitalocean
  main: [.]
  versions: v1.2.0..
  help: [v1.6.0]
flags:
- {name: profiler-address, bestEffort: true}
