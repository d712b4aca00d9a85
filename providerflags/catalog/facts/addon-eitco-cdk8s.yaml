source:
  repository: eitco/cluster-api-addon-provider-cdk8s
  main: [.]
  versions: v1.0.0..
