source:
  repository: rancher/cluster-api-addon-provider-fleet
  versions: v0.11.0..

environment:
  Verbosity: RUST_LOG
