source:
  repository: scaleway/cluster-api-provider-scaleway
  main: [cmd]
  versions: v0.1.0..
