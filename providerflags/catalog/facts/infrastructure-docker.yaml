source:
  repository: kubernetes-sigs/cluster-api
  main: [test/infrastructure/docker]
  versions: v1.11.0..
