source:
  repository: ionos-cloud/cluster-api-provider-ionoscloud
  main: [cmd]
  versions: v0.1.0..
