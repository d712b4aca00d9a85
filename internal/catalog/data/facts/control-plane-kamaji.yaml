source:
  repository: clastix/cluster-api-control-plane-provider-kamaji
  main: [.]
  versions: v0.1.0..

flags:
- {name: max-concurrent-reconciles, kinds: [KamajiControlPlane]}
- {name: "zap-*", versions: v0.14.0.., ineffective: the logger is built before the arguments are parsed}
- {name: metrics-bind-address, versions: v0.16.0.., ineffective: it is never read}
rules:
- {whenSet: [dynamic-infrastructure-clusters], gate: DynamicInfrastructureClusterPatch}
