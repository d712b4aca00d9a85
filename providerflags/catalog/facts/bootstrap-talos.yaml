source:
  repository: siderolabs/cluster-api-bootstrap-provider-talos
  main: [.]
  versions: v0.3.0..
