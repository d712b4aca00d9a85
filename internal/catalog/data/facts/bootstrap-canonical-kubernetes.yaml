source:
  repository: canonical/cluster-api-k8s
  main: [bootstrap]
  versions: v0.1.0..
