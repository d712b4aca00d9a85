source:
  repository: kubernetes-sigs/cluster-api-provider-ibmcloud
  main: [cmd, .]
  versions: v0.11.0..

flags:
- {name: provider-id-fmt, values: [v2]}
- {name: logging-format, values: [text, json]}
- {name: "log-*-split-stream", values: ["false"]}
- {name: "log-*-info-buffer-size", values: ["0"]}
- {name: "tls-*", versions: ..v0.13.1, caution: "it reaches the diagnostics server only, not the webhook server"}

shipped:
- {flags: {diagnostics-address: ":8443", insecure-diagnostics: "false", provider-id-fmt: v2, service-endpoint: none, v: "0"}}
