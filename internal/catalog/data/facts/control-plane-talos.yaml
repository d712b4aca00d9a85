source:
  repository: siderolabs/cluster-api-control-plane-provider-talos
  main: [.]
  manifest: [config, config/default]
  versions: v0.2.0..

flags:
- {name: metrics-addr, replacedBy: [metrics-bind-addr, diagnostics-address]}
- {name: logging-format, values: [text]}
- {name: "log-*-split-stream", values: ["false"]}
- {name: "log-*-info-buffer-size", values: ["0"]}
- {name: v, versions: v0.5.4..v0.5.5, fixedIn: v0.5.5, caution: "the controllers are given no logger, so it reaches the libraries only"}
- {name: webhook-port, versions: ..v0.3.0, caution: any value but 0 turns the controllers off, cautionUnless: ["0"]}
- {name: "tls-*", versions: v0.5.4..v0.5.7, fixedIn: v0.5.7, cautionUnlessOn: insecure-diagnostics,
  caution: "it reaches the webhook server only, not the diagnostics endpoint"}
