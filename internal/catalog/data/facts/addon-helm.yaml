source:
  repository: kubernetes-sigs/cluster-api-addon-provider-helm
  main: [.]
  versions: v0.2.0..

flags:
- {name: logging-format, values: [text, json]}
- {name: "log-*-split-stream", values: ["false"]}
- {name: "log-*-info-buffer-size", values: ["0"]}
