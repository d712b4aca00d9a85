source:
  repository: nutanix-cloud-native/cluster-api-provider-nutanix
  main: [.]
  versions: v1.7.0..
