source:
  repository: kubernetes-sigs/cluster-api-provider-ibmcloud
  main: [cmd, .]
  versions: v0.3.1..

flags:
- {name: provider-id-fmt, versions: v0.10.0.., values: [v2]}
- {name: logging-format, values: [text, json]}
- {name: "log-*-split-stream", values: ["false"]}
- {name: "log-*-info-buffer-size", values: ["0"]}
- {name: "tls-*", versions: ..v0.13.1, fixedIn: v0.13.1, caution: "it reaches the diagnostics server only, not the webhook server"}
- {name: "*provider-id-fmt", versions: ..v0.10.0, values: [v1, v2]}
