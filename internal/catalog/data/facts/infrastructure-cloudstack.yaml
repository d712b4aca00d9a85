source:
  repository: kubernetes-sigs/cluster-api-provider-cloudstack
  main: [.]
  versions: v0.3.0..

flags:
- {name: watch-filter, ineffective: it is never read}
- {name: cloud-config-file, protected: credentials}
- {name: cloud-config-file, versions: v0.4.8.., ineffective: it is never read}
- {name: cert-dir, protected: certificates, replacedBy: [webhook-cert-dir]}
- {name: logging-format, values: [text]}
- {name: "log-*-split-stream", values: ["false"]}
- {name: "log-*-info-buffer-size", values: ["0"]}
