source:
  repository: kubernetes-sigs/cluster-api-provider-cloudstack
  main: [.]
  versions: v0.3.0..
