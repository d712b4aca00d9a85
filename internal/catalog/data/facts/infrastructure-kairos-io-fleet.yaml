source:
  repository: kairos-io/cluster-api-provider-kairos-fleet
  main: [cmd]
  versions: v0.1.0..
