source:
  repository: kubernetes-sigs/cluster-api-provider-kubevirt
  main: [.]
  versions: v0.1.0..

flags:
- {name: concurrency, kinds: [KubevirtMachine]}
- {name: v, versions: v0.11.0.., ineffective: the controllers log at a fixed level}
- {name: metrics-bind-addr, versions: v0.11.0.., ineffective: its value is copied before the arguments are parsed}
- {name: "tls-*", caution: "it reaches the diagnostics server only, not the webhook server"}
