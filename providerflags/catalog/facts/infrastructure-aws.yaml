source:
  repository: kubernetes-sigs/cluster-api-provider-aws
  main: [.]
  versions: v2.0.0..
  help: [v2.11.1]
