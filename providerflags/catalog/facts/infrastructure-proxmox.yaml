source:
  repository: ionos-cloud/cluster-api-provider-proxmox
  main: [cmd]
  versions: v0.6.0..
