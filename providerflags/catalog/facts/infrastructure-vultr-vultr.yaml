source:
  repository: vultr/cluster-api-provider-vultr
  main: [cmd]
  versions: v0.1.0..
