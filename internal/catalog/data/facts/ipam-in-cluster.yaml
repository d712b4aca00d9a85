source:
  repository: kubernetes-sigs/cluster-api-ipam-provider-in-cluster
  main: [.]
  versions: v0.1.0..
