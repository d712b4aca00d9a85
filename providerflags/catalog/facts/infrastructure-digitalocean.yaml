source:
  repository: kubernetes-sigs/cluster-api-provider-digitalocean
  main: [.]
  versions: v1.3.0..
  help: [v1.6.0]
