source:
  repository: metal3-io/ip-address-manager
  main: [.]
  versions: v1.10.0..

flags:
- {name: logging-format, values: [text]}
- {name: "log-*-split-stream", values: ["false"]}
- {name: "log-*-info-buffer-size", values: ["0"]}

shipped:
- {flags: {diagnostics-address: ":8443", insecure-diagnostics: "false", webhook-port: "9443"}}
- {versions: ..v1.13.0, flags: {tls-min-version: VersionTLS13}}
