source:
  repository: openshift-assisted/cluster-api-provider-openshift-assisted
  main: [controlplane]
  versions: v0.1.0..

flags:
- {name: logging-format, values: [text]}
- {name: "log-*-split-stream", values: ["false"]}
- {name: "log-*-info-buffer-size", values: ["0"]}
