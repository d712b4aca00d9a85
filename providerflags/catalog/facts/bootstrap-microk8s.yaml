source:
  repository: canonical/cluster-api-bootstrap-provider-microk8s
  main: [.]
  versions: v0.3.0..

flags:
- {name: "zap-*", ineffective: another logger is installed first}

shipped:
- {flags: {health-probe-bind-address: ":8081", metrics-bind-address: "127.0.0.1:8080"}}
