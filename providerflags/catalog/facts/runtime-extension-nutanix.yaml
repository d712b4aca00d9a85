source:
  repository: nutanix-cloud-native/cluster-api-runtime-extensions-nutanix
  main: [cmd]
  versions: v0.47.0..
