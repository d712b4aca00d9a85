source:
  repository: siderolabs/sidero
  main: [app/caps-controller-manager]
  manifest: [config]
  versions: v0.3.0..

flags:
- {name: metrics-addr, replacedBy: [metrics-bind-addr, diagnostics-address]}
- {name: logging-format, values: [text]}
- {name: "log-*-split-stream", values: ["false"]}
- {name: "log-*-info-buffer-size", values: ["0"]}
- {name: v, versions: v0.6.2..v0.6.3, fixedIn: v0.6.3, caution: "the controllers are given no logger, so it reaches the libraries only"}
- {name: "tls-*", versions: v0.6.2..v0.6.6, fixedIn: v0.6.6, cautionUnlessOn: insecure-diagnostics,
  caution: "it reaches the webhook server only, not the diagnostics endpoint"}
