source:
  repository: kubernetes-sigs/cluster-api
  main: [core, .]
  versions: v1.2.3..
  help: [v1.14.0]

flags:
- {name: clusterresourceset-concurrency, kinds: [ClusterResourceSetBinding]}
- {name: logging-format, values: [text, json]}
- {name: "log-*-split-stream", versions: v1.3.0.., values: ["false"]}
- {name: "log-*-info-buffer-size", versions: v1.3.0.., values: ["0"]}
- {name: "tls-*", versions: v1.6.0..v1.8.0, fixedIn: v1.8.0, cautionUnlessOn: insecure-diagnostics,
  caution: "it reaches the webhook server only, not the diagnostics endpoint"}
- {name: profiler-address, versions: ..v1.5.0, bestEffort: true}
- name: machineset-preflight-checks
  values: [All, KubeadmVersionSkew, KubernetesVersionSkew, ControlPlaneIsStable, ControlPlaneVersionSkew]

rules:
- {versions: v1.12.4.., whenGate: ReconcilerRateLimiting, gate: PriorityQueue}
- {flag: remote-conditions-grace-period, min: 2m, above: remote-connection-grace-period}
- {flag: remote-connection-grace-period, isNot: 0s}
- {flag: node-drain-client-timeout-duration, min: 1ns}
# The Machine controller needs the client that only RuntimeSDK makes.
- {whenGate: InPlaceUpdates, gate: RuntimeSDK}
- {flag: additional-sync-machine-labels, format: regexp}
- {flag: additional-sync-machine-annotations, format: regexp}

# cmd/clusterctl/client/cluster/upgrader.go at v1.12.10, in doUpgrade.
upgrade: {maxMinors: 3, enforcedFrom: v1.10.0}
