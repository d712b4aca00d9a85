source:
  repository: k0sproject/k0smotron
  main: [cmd]
  versions: v1.9.0..
  help: [v2.1.0]

flags:
- {name: concurrency, kinds: [K0sWorkerConfig, K0sControllerConfig]}
# The manifests set --diagnostics-address, which wins, so a generic metrics address has to go there.
- {name: metrics-bind-address, role: None, caution: "it counts only while --diagnostics-address is unset or :8443"}
- {name: feature-gates, caution: the variable K0SMOTRON_FEATURE_GATES overrides it when set in the container}

shipped:
- {flags: {enable-controller: bootstrap, feature-gates: "", health-probe-bind-address: ":8081"}}
- {versions: ..v2.0.0, flags: {diagnostics-address: "127.0.0.1:8080"}}
- {versions: v2.0.0.., flags: {diagnostics-address: ":8080"}}
