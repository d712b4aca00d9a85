source:
  repository: canonical/cluster-api-bootstrap-provider-microk8s
  main: [.]
  versions: v0.3.0..
