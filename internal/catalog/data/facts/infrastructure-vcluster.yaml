source:
  repository: loft-sh/cluster-api-provider-vcluster
  main: [.]
  versions: v0.1.0..
