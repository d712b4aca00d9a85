source:
  repository: metal3-io/cluster-api-provider-metal3
  main: [.]
  versions: v1.1.4..
  backfilled: ..v1.4.0

flags:
- {name: metal3labelsync-concurrency, kinds: [BareMetalHost]}
- {name: metal3machine-concurrency, versions: v1.5.0.., caution: the provider holds more than one worker to be unsafe, cautionAbove: "1"}
- {name: enableBMHNameBasedPreallocation, replacedBy: [enable-bmh-name-based-preallocation]}
- {name: enable-bmh-name-based-preallocation, replacedBy: [enableBMHNameBasedPreallocation]}
- {name: "tls-m*-version", versions: ..v1.8.0, values: [TLS12, TLS13]}
- {name: logging-format, values: [text, json]}
- {name: "log-*-split-stream", versions: v1.3.0.., values: ["false"]}
- {name: "log-*-info-buffer-size", versions: v1.3.0.., values: ["0"]}
