source:
  repository: telekom/cluster-api-ipam-provider-infoblox
  main: [.]
  versions: v0.1.0..
