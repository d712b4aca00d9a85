source:
  repository: kubernetes-sigs/cluster-api-provider-azure
  main: [.]
  versions: v1.10.0..
