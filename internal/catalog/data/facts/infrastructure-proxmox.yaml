source:
  repository: ionos-cloud/cluster-api-provider-proxmox
  main: [cmd]
  versions: v0.1.0..

flags:
- {name: proxmox-insecure, protected: certificates}
- {name: "tls-*", caution: "it reaches the diagnostics server only, not the webhook server"}
