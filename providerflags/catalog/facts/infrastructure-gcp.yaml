source:
  repository: kubernetes-sigs/cluster-api-provider-gcp
  main: [.]
  versions: v1.9.0..
