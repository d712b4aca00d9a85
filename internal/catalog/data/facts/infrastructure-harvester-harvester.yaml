source:
  repository: rancher-sandbox/cluster-api-provider-harvester
  main: [cmd, .]
  versions: v0.1.0..
