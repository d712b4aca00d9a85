source:
  repository: kubernetes-sigs/cluster-api
  main: [core, .]
  versions: v1.2.3..
  backfilled: ..v1.4.0
  help: [v1.14.0]

flags:
- {name: clusterresourceset-concurrency, kinds: [ClusterResourceSetBinding]}
- {name: logging-format, values: [text, json]}
- {name: "log-*-split-stream", versions: v1.3.0.., values: ["false"]}
- {name: "log-*-info-buffer-size", versions: v1.3.0.., values: ["0"]}

rules:
- {versions: v1.12.4.., whenGate: ReconcilerRateLimiting, gate: PriorityQueue}
- {flag: remote-conditions-grace-period, min: 2m, above: remote-connection-grace-period}
- {flag: node-drain-client-timeout-duration, min: 1ns}
