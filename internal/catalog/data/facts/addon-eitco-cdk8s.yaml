source:
  repository: eitco/cluster-api-addon-provider-cdk8s
  main: [.]
  versions: v1.0.0..

flags:
- {name: cdk8s-app-proxy-concurrency, kinds: [Cdk8sAppProxyGenerator]}
- {name: watch-filter, ineffective: it is never read}
- {name: logging-format, values: [text, json]}
- {name: "log-*-split-stream", values: ["false"]}
- {name: "log-*-info-buffer-size", values: ["0"]}
