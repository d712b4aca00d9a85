source:
  repository: vmware/cluster-api-provider-cloud-director
  main: [.]
  versions: v1.0.0..

flags:
- {name: concurrency, kinds: [VCDCluster, VCDMachine]}
- {name: v, ineffective: the controllers follow --zap-log-level}
