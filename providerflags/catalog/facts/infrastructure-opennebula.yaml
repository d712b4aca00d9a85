source:
  repository: OpenNebula/cluster-api-provider-opennebula
  main: [cmd]
  versions: v0.1.0..
