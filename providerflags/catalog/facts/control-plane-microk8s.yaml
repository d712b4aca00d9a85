source:
  repository: canonical/cluster-api-control-plane-provider-microk8s
  main: [.]
  versions: v0.2.3..
  backfilled: ..v0.3.0
