source:
  repository: kairos-io/cluster-api-provider-kairos-fleet
  main: [cmd]
  versions: v0.1.0..

shipped:
- {flags: {health-probe-bind-address: ":8081", metrics-bind-address: ":8443"}}
