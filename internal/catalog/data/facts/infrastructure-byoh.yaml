source:
  repository: vmware-tanzu/cluster-api-provider-bringyourownhost
  main: [.]
  versions: v0.2.0..
