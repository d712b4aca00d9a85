source:
  repository: outscale/cluster-api-provider-outscale
  main: [.]
  versions: v1.2.0..

flags:
- {name: logging-format, values: [text, json]}
- {name: "log-*-split-stream", values: ["false"]}
- {name: "log-*-info-buffer-size", values: ["0"]}

shipped:
- {flags: {health-probe-bind-address: ":8081", metrics-bind-address: "127.0.0.1:8080"}}
