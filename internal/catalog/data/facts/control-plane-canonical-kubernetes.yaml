source:
  repository: canonical/cluster-api-k8s
  main: [controlplane]
  versions: v0.1.0..
