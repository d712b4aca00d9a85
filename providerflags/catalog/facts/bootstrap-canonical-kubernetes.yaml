source:
  repository: canonical/cluster-api-k8s
  main: [bootstrap]
  versions: v0.3.0..

shipped:
- {flags: {metrics-addr: "127.0.0.1:8080"}}
