source:
  repository: kubernetes-sigs/cluster-api
  main: [controlplane/kubeadm]
  versions: v1.4.0..
