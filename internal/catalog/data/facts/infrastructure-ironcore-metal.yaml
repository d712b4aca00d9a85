source:
  repository: ironcore-dev/cluster-api-provider-ironcore-metal
  main: [cmd]
  versions: v0.1.0..
