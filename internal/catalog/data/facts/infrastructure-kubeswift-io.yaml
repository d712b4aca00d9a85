source:
  repository: kubeswift-io/cluster-api-provider-kubeswift
  main: [cmd]
  versions: v0.1.0..
