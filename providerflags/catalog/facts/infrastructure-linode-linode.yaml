source:
  repository: linode/cluster-api-provider-linode
  main: [cmd]
  versions: v0.7.0..
  help: [v0.10.10]
