source:
  repository: coxedge/cluster-api-provider-coxedge
  main: [.]
  versions: v0.3.0..
