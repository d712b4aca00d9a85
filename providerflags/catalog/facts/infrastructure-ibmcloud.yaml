source:
  repository: kubernetes-sigs/cluster-api-provider-ibmcloud
  main: [cmd, .]
  versions: v0.11.0..
