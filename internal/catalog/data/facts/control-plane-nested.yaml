source:
  repository: kubernetes-sigs/cluster-api-provider-nested
  main: [controlplane/nested]
  versions: v0.1.0..

flags:
- {name: template-path, protected: commands}
- {name: profiler-address, bestEffort: true}
