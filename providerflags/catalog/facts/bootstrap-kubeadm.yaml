source:
  repository: kubernetes-sigs/cluster-api
  main: [bootstrap/kubeadm]
  versions: v1.4.0..

flags:
- {name: cluster-concurrency, replacedBy: [clustercache-concurrency, clustercachetracker-concurrency]}
- {name: cluster-concurrency, versions: ..v1.6.0, role: ClusterCache}
- {name: cluster-concurrency, versions: v1.6.0.., ineffective: it is never read}
- {name: logging-format, values: [text, json]}
- {name: "log-*-split-stream", values: ["false"]}
- {name: "log-*-info-buffer-size", values: ["0"]}

rules:
- {versions: v1.12.4.., whenGate: ReconcilerRateLimiting, gate: PriorityQueue}

shipped:
- {flags: {bootstrap-token-ttl: 15m, feature-gates: ""}}
- {versions: ..v1.6.0, flags: {metrics-bind-addr: "localhost:8080"}}
- {versions: v1.6.0.., flags: {diagnostics-address: ":8443", insecure-diagnostics: "false"}}
