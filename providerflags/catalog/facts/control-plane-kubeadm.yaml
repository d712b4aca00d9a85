source:
  repository: kubernetes-sigs/cluster-api
  main: [controlplane/kubeadm]
  versions: v1.4.0..

flags:
- {name: logging-format, values: [text, json]}
- {name: "log-*-split-stream", values: ["false"]}
- {name: "log-*-info-buffer-size", values: ["0"]}

rules:
- {versions: v1.12.4.., whenGate: ReconcilerRateLimiting, gate: PriorityQueue}
- {flag: remote-conditions-grace-period, min: 2m}

shipped:
- {flags: {feature-gates: ""}}
- {versions: ..v1.6.0, flags: {metrics-bind-addr: "localhost:8080"}}
- {versions: v1.6.0.., flags: {diagnostics-address: ":8443", insecure-diagnostics: "false"}}
- {versions: v1.7.2..v1.10.0, flags: {use-deprecated-infra-machine-naming: "false"}}
