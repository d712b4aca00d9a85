source:
  repository: nutanix-cloud-native/cluster-api-ipam-provider-nutanix
  main: [cmd/controller, cmd]
  versions: v0.1.0..

flags:
- {name: max-concurrent-reconciles, kinds: [IPAddressClaim]}
- {name: logging-format, values: [text]}
- {name: "log-*-split-stream", values: ["false"]}
- {name: "log-*-info-buffer-size", values: ["0"]}

shipped:
- flags:
    leader-elect: "true"
    leader-election-id: cluster-api-ipam-provider-nutanix
    leader-election-namespace: caipamx-system
    max-concurrent-reconciles: "10"
    max-requeue-delay: 10s
    min-requeue-delay: 500ms
