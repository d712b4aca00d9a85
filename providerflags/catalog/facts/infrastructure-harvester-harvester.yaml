source:
  repository: rancher-sandbox/cluster-api-provider-harvester
  main: [cmd]
  versions: v0.7.0..

shipped:
- {flags: {health-probe-bind-address: ":8081", metrics-bind-address: "127.0.0.1:8080"}}
