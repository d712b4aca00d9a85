source:
  repository: OpenNebula/cluster-api-provider-opennebula
  main: [cmd]
  versions: v0.1.0..

flags:
- {name: v, ineffective: the controllers follow --zap-log-level}
