source:
  repository: syself/cluster-api-provider-hetzner
  main: [.]
  versions: v1.0.0..
  help: [v1.1.8]
