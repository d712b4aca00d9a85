source:
  repository: k0sproject/k0smotron
  main: [cmd]
  manifest: [config/clusterapi/infrastructure]
  versions: v0.3.0..
  help: [v2.1.0]

flags:
- {name: concurrency, kinds: [RemoteMachine, RemoteCluster]}
# The manifests set --diagnostics-address, which wins, so a generic metrics address has to go there.
- {name: metrics-bind-address, versions: v1.8.0.., role: None, caution: "it counts only while --diagnostics-address is unset or :8443"}
- {name: feature-gates, caution: the variable K0SMOTRON_FEATURE_GATES overrides it when set in the container}
rules:
- {versions: v1.10.6.., flag: watch-filter, format: labelValue}
