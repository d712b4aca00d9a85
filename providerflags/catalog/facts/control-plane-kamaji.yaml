source:
  repository: clastix/cluster-api-control-plane-provider-kamaji
  main: [.]
  versions: v0.17.0..
