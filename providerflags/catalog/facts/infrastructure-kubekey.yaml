source:
  repository: kubesphere/kubekey
  main: [cmd/controller-manager, exp/cluster-api-provider-kubekey, .]
  versions: v2.3.0..

flags:
- {name: max-concurrent-reconciles, kinds: [KKCluster, KKMachine, Inventory]}
- {name: leader-elect, replacedBy: [leader-election]}
- {name: kkcluster-concurrency, replacedBy: [max-concurrent-reconciles]}
- {name: kkmachine-concurrency, replacedBy: [max-concurrent-reconciles]}

shipped:
- {versions: ..v3.0.0, deployment: kubekey-controller-manager}
- {versions: ..v4.0.0, container: manager}
- {versions: ..v3.0.3, flags: {v: "5"}}
- {versions: v3.0.3.., flags: {v: "4"}}
- {versions: v4.0.0.., flags: {leader-election-id: controller-leader-election-capkk}}
