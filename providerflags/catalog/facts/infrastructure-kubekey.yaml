source:
  repository: kubesphere/kubekey
  main: [cmd/controller-manager, exp/cluster-api-provider-kubekey, .]
  versions: v2.3.0..
