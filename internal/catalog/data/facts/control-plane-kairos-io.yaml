source:
  repository: kairos-io/cluster-api-provider-kairos
  main: [.]
  versions: v0.1.0..
  also: [v0.1.0-alpha.2]
