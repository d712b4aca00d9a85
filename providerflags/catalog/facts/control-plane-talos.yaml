source:
  repository: siderolabs/cluster-api-control-plane-provider-talos
  main: [.]
  versions: v0.2.0..

flags:
- {name: metrics-addr, replacedBy: [metrics-bind-addr, diagnostics-address]}
- {name: logging-format, values: [text, json]}

shipped:
- {versions: ..v0.3.0, flags: {metrics-addr: "127.0.0.1:8080"}}
- {versions: v0.3.0..v0.5.4, flags: {metrics-bind-addr: "127.0.0.1:8080"}}
- {versions: v0.5.4.., flags: {diagnostics-address: ":8443", insecure-diagnostics: "false"}}
