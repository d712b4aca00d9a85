source:
  repository: metal3-io/cluster-api-provider-metal3
  main: [.]
  versions: v1.4.0..

flags:
- {name: metal3labelsync-concurrency, kinds: [BareMetalHost]}
- {name: metal3machine-concurrency, versions: v1.5.0.., caution: the provider holds more than one worker to be unsafe, cautionAbove: "1"}
- {name: enableBMHNameBasedPreallocation, replacedBy: [enable-bmh-name-based-preallocation]}
- {name: enable-bmh-name-based-preallocation, replacedBy: [enableBMHNameBasedPreallocation]}
- {name: "tls-m*-version", versions: ..v1.8.0, values: [TLS12, TLS13]}
- {name: logging-format, values: [text, json]}
- {name: "log-*-split-stream", values: ["false"]}
- {name: "log-*-info-buffer-size", values: ["0"]}

shipped:
- {flags: {webhook-port: "9443"}}
- {versions: ..v1.13.0, flags: {enableBMHNameBasedPreallocation: "false"}}
- {versions: v1.6.0.., flags: {diagnostics-address: ":8443", insecure-diagnostics: "false"}}
- {versions: v1.8.3..v1.13.0, flags: {tls-min-version: VersionTLS13}}
- {versions: v1.13.0.., flags: {enable-bmh-name-based-preallocation: "false"}}
