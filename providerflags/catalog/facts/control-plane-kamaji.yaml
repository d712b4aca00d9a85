source:
  repository: clastix/cluster-api-control-plane-provider-kamaji
  main: [.]
  versions: v0.17.0..

flags:
- {name: max-concurrent-reconciles, kinds: [KamajiControlPlane]}
- {name: "zap-*", ineffective: the logger is built before the arguments are parsed}
- {name: metrics-bind-address, ineffective: it is never read}

shipped:
- {flags: {dynamic-infrastructure-clusters: " ", feature-gates: ""}}
