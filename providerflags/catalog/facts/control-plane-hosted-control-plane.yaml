source:
  repository: teutonet/cluster-api-provider-hosted-control-plane
  main: [cmd/hosted-control-plane-controller]
  versions: v1.4.0..
