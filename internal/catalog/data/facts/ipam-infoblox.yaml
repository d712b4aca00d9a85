source:
  repository: telekom/cluster-api-ipam-provider-infoblox
  main: [.]
  versions: v0.1.0..

flags:
- {name: "zap-*", ineffective: the controllers log through klog}
