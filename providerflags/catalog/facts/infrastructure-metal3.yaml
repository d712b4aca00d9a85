source:
  repository: metal3-io/cluster-api-provider-metal3
  main: [.]
  versions: v1.4.0..
