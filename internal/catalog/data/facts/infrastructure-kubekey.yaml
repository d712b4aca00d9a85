source:
  repository: kubesphere/kubekey
  main: [cmd/controller-manager, exp/cluster-api-provider-kubekey, .]
  manifest: [config/capkk, exp/cluster-api-provider-kubekey/config/default, config/default]
  versions: v2.3.0..

flags:
- {name: max-concurrent-reconciles, kinds: [KKCluster, KKMachine, Inventory]}
- {name: leader-elect, replacedBy: [leader-election]}
- {name: kkcluster-concurrency, replacedBy: [max-concurrent-reconciles]}
- {name: kkmachine-concurrency, replacedBy: [max-concurrent-reconciles]}
