source:
  repository: outscale/cluster-api-provider-outscale
  main: [.]
  versions: v1.2.0..
