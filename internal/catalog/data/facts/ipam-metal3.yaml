source:
  repository: metal3-io/ip-address-manager
  main: [.]
  versions: v1.1.5..

flags:
- {name: logging-format, values: [text]}
- {name: "log-*-split-stream", versions: v1.3.0.., values: ["false"]}
- {name: "log-*-info-buffer-size", versions: v1.3.0.., values: ["0"]}
- {name: "tls-m*-version", versions: ..v1.8.0, values: [TLS12, TLS13]}
- {name: "tls-*", versions: v1.6.0..v1.8.0, fixedIn: v1.8.0, cautionUnlessOn: insecure-diagnostics,
  caution: "it reaches the webhook server only, not the diagnostics endpoint"}
