source:
  repository: kubernetes-sigs/cluster-api-provider-kubevirt
  main: [.]
  versions: v0.1.0..
