source:
  repository: kubernetes-sigs/cluster-api-provider-ibmcloud
  main: [cmd, .]
  versions: v0.11.0..

flags:
- {name: provider-id-fmt, values: [v2]}
- {name: logging-format, values: [text, json]}

shipped:
- {flags: {diagnostics-address: ":8443", insecure-diagnostics: "false", provider-id-fmt: v2, service-endpoint: none, v: "0"}}
