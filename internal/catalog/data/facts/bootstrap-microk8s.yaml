source:
  repository: canonical/cluster-api-bootstrap-provider-microk8s
  main: [.]
  versions: v0.2.3..

flags:
- {name: "zap-*", ineffective: another logger is installed first}
