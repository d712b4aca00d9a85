source:
  repository: vmware-tanzu/cluster-api-provider-bringyourownhost
  main: [.]
  versions: v0.2.0..

shipped:
- {flags: {metrics-addr: "127.0.0.1:8080"}}
