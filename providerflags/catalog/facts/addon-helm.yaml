source:
  repository: kubernetes-sigs/cluster-api-addon-provider-helm
  main: [.]
  versions: v0.3.0..
