source:
  repository: metal-stack/cluster-api-provider-metal-stack
  main: [cmd]
  versions: v0.1.0..
