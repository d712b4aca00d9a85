source:
  repository: kubernetes-sigs/cluster-api-provider-openstack
  main: [.]
  versions: v0.8.0..
