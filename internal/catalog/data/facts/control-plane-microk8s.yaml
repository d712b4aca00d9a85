source:
  repository: canonical/cluster-api-control-plane-provider-microk8s
  main: [.]
  versions: v0.2.3..
