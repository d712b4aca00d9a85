source:
  repository: outscale/cluster-api-provider-outscale
  main: [.]
  versions: v0.1.0..

flags:
- {name: logging-format, values: [text, json]}
- {name: "log-*-split-stream", values: ["false"]}
- {name: "log-*-info-buffer-size", values: ["0"]}
