source:
  repository: canonical/cluster-api-control-plane-provider-microk8s
  main: [.]
  versions: v0.3.0..

shipped:
- {flags: {health-probe-bind-address: ":8081", metrics-bind-address: "127.0.0.1:8080"}}
