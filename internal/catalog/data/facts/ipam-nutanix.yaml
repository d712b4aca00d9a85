source:
  repository: nutanix-cloud-native/cluster-api-ipam-provider-nutanix
  main: [cmd/controller, cmd]
  manifest: [charts/cluster-api-ipam-provider-nutanix]
  namespace: caipamx-system
  addsSeries: true # A hook in .goreleaser.yml does.
  versions: v0.1.0..

flags:
- {name: max-concurrent-reconciles, kinds: [IPAddressClaim]}
- {name: logging-format, values: [text]}
- {name: "log-*-split-stream", values: ["false"]}
- {name: "log-*-info-buffer-size", values: ["0"]}
