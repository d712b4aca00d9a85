source:
  repository: kubernetes-sigs/cluster-api
  main: [bootstrap/kubeadm]
  versions: v1.2.3..
  backfilled: ..v1.4.0

flags:
- {name: cluster-concurrency, replacedBy: [clustercache-concurrency, clustercachetracker-concurrency]}
- {name: cluster-concurrency, versions: ..v1.6.0, role: ClusterCache}
- {name: cluster-concurrency, versions: v1.6.0.., ineffective: it is never read}
- {name: logging-format, values: [text, json]}
- {name: "log-*-split-stream", versions: v1.3.0.., values: ["false"]}
- {name: "log-*-info-buffer-size", versions: v1.3.0.., values: ["0"]}

rules:
- {versions: v1.12.4.., whenGate: ReconcilerRateLimiting, gate: PriorityQueue}
