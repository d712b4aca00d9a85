source:
  repository: teutonet/cluster-api-provider-hosted-control-plane
  main: [cmd/hosted-control-plane-controller]
  manifest: [config]
  versions: v1.0.0..

environment:
  Reconciler: MAX_CONCURRENT_RECONCILES
  Verbosity: LOG_LEVEL
  LeaderElection: LEADER_ELECTION
