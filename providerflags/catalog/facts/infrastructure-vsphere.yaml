source:
  repository: kubernetes-sigs/cluster-api-provider-vsphere
  main: [.]
  versions: v1.5.0..
  help: [v1.7.4, v1.11.0, v1.16.1]
