apiVersion: capiflags.io/v1alpha1
kind: DefaultTuning
metadata: {name: all}
spec:
  providers: {exclude: [infrastructure-metal3]}
  maxConcurrentReconciles: 20
  syncPeriod: 15m
  verbosity: 2
  leaderElection: {leaseDuration: 60s, renewDeadline: 40s, retryPeriod: 10s}
  featureGates: {ClusterTopology: true}
