source:
  repository: nutanix-cloud-native/cluster-api-ipam-provider-nutanix
  main: [cmd/controller, cmd]
  versions: v0.1.0..
