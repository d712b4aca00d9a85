source:
  repository: ionos-cloud/cluster-api-provider-proxmox
  main: [cmd]
  versions: v0.6.0..

flags:
- {name: proxmox-insecure, protected: certificates}
- {name: "tls-*", caution: "it reaches the diagnostics server only, not the webhook server"}

shipped:
- {flags: {feature-gates: "", v: "0"}}
- {versions: ..v0.7.5, flags: {metrics-bind-address: "localhost:8080"}}
- {versions: v0.7.5.., flags: {diagnostics-address: ":8443", insecure-diagnostics: "false"}}
