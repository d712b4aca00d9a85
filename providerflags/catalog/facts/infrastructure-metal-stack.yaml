source:
  repository: metal-stack/cluster-api-provider-metal-stack
  main: [cmd]
  versions: v0.5.0..

shipped:
- {flags: {health-probe-bind-address: ":8081", metrics-bind-address: ":8443"}}
