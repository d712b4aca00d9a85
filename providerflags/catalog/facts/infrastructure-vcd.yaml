source:
  repository: vmware/cluster-api-provider-cloud-director
  main: [.]
  versions: v1.0.0..
