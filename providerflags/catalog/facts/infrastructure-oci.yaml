source:
  repository: oracle/cluster-api-provider-oci
  main: [.]
  versions: v0.21.0..
