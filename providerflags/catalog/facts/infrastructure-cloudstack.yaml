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

shipped:
- {versions: v0.4.9.., flags: {cloudstackcluster-concurrency: "10", cloudstackmachine-concurrency: "10"}}
- {versions: v0.5.0..v0.6.0, flags: {metrics-bind-addr: "localhost:8080"}}
- {versions: v0.5.0.., flags: {enable-cloudstack-cks-sync: "false"}}
- {versions: v0.6.0.., flags: {diagnostics-address: ":8443", insecure-diagnostics: "false"}}
