source:
  repository: kubernetes-sigs/cluster-api
  main: [bootstrap/kubeadm]
  versions: v1.2.3..

flags:
- {name: cluster-concurrency, replacedBy: [clustercache-concurrency, clustercachetracker-concurrency]}
- {name: cluster-concurrency, versions: ..v1.6.0, role: ClusterCache}
- {name: cluster-concurrency, versions: v1.6.0.., ineffective: it is never read}
- {name: logging-format, values: [text, json]}
- {name: "log-*-split-stream", versions: v1.3.0.., values: ["false"]}
- {name: "log-*-info-buffer-size", versions: v1.3.0.., values: ["0"]}
- {name: "tls-*", versions: v1.6.0..v1.8.0, fixedIn: v1.8.0, cautionUnlessOn: insecure-diagnostics,
  caution: "it reaches the webhook server only, not the diagnostics endpoint"}
- {name: profiler-address, versions: ..v1.5.0, bestEffort: true}

rules:
- {versions: v1.12.4.., whenGate: ReconcilerRateLimiting, gate: PriorityQueue}
- {versions: v1.9.0.., flag: bootstrap-token-ttl, isNot: 0s}

# cmd/clusterctl/client/cluster/upgrader.go at v1.12.10, in doUpgrade.
upgrade: {maxMinors: 3, enforcedFrom: v1.10.0, movesWithCore: true}
