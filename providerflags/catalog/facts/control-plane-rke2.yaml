source:
  repository: rancher/cluster-api-provider-rke2
  main: [controlplane]
  versions: v0.22.0..
