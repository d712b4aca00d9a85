source:
  repository: metal3-io/ip-address-manager
  main: [.]
  versions: v1.1.5..
  backfilled: ..v1.10.0

flags:
- {name: logging-format, values: [text]}
- {name: "log-*-split-stream", versions: v1.3.0.., values: ["false"]}
- {name: "log-*-info-buffer-size", versions: v1.3.0.., values: ["0"]}
