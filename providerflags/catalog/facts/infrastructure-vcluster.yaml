source:
  repository: loft-sh/cluster-api-provider-vcluster
  main: [.]
  versions: v0.1.0..

shipped:
- {flags: {health-probe-bind-address: ":8081", metrics-bind-address: "127.0.0.1:8080"}}
