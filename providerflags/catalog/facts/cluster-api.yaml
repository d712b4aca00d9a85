source:
  repository: kubernetes-sigs/cluster-api
  main: [core, .]
  versions: v1.4.0..
  help: [v1.14.0]
