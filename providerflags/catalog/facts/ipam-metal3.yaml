source:
  repository: metal3-io/ip-address-manager
  main: [.]
  versions: v1.10.0..
