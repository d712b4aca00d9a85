source:
  repository: kubesphere/kubekey
  main: [bootstrap/k3s]
  # KubeKey v4 has no such program.
  versions: v3.0.0..v4.0.0
