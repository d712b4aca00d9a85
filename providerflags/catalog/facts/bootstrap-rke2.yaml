source:
  repository: rancher/cluster-api-provider-rke2
  main: [bootstrap]
  versions: v0.22.0..
