source:
  repository: tinkerbell/cluster-api-provider-tinkerbell
  main: [.]
  versions: v0.4.0..
