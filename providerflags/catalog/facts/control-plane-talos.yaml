source:
  repository: siderolabs/cluster-api-control-plane-provider-talos
  main: [.]
  versions: v0.2.0..
