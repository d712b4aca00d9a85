source:
  repository: smartxworks/cluster-api-provider-virtink
  main: [.]
  versions: v0.4.0..
