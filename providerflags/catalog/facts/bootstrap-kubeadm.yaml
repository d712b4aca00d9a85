source:
  repository: kubernetes-sigs/cluster-api
  main: [bootstrap/kubeadm]
  versions: v1.4.0..
