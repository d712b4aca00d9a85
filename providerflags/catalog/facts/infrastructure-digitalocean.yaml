source:
  repository: kubernetes-sigs/cluster-api-provider-digitalocean
  main: [.]
  versions: v1.3.0..
  help: [v1.6.0]

shipped:
- {versions: ..v1.6.0, flags: {metrics-bind-addr: "127.0.0.1:8080"}}
- {versions: v1.6.0.., flags: {diagnostics-address: ":8444", insecure-diagnostics: "false"}}
