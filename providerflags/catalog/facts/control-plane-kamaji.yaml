source:
  repository: clastix/cluster-api-control-plane-provider-kamaji
  main: [.]
  versions: v0.17.0..

flags:
- {name: max-concurrent-reconciles, kinds: [KamajiControlPlane]}
- {name: "zap-*", ineffective: the logger is built before the arguments are parsed}
- {name: metrics-bind-address, ineffective: it is never read}
- {name: dynamic-infrastructure-clusters, caution: the manager exits on any value unless the gate DynamicInfrastructureClusterPatch is on}

shipped:
- {flags: {dynamic-infrastructure-clusters: "", feature-gates: ""}}
