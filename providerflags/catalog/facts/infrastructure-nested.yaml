source:
  repository: kubernetes-sigs/cluster-api-provider-nested
  main: [.]
  versions: v0.1.0..

shipped:
- {flags: {metrics-bind-address: "127.0.0.1:8080"}}
