source:
  repository: metal3-io/cluster-api-provider-metal3
  main: [.]
  versions: v1.1.4..

flags:
- {name: metal3labelsync-concurrency, kinds: [BareMetalHost]}
- {name: metal3machine-concurrency, versions: ..v1.5.0, cautionAbove: "1", caution: "two workers can give one host to two machines; use 1"}
- {name: metal3machine-concurrency, versions: v1.5.0.., cautionAbove: "1", caution: "the provider's help calls more than one worker unsafe; use 1"}
- {name: enableBMHNameBasedPreallocation, replacedBy: [enable-bmh-name-based-preallocation]}
- {name: enable-bmh-name-based-preallocation, replacedBy: [enableBMHNameBasedPreallocation]}
- {name: "tls-m*-version", versions: ..v1.8.0, values: [TLS12, TLS13]}
- {name: logging-format, values: [text, json]}
- {name: "log-*-split-stream", versions: v1.3.0.., values: ["false"]}
- {name: "log-*-info-buffer-size", versions: v1.3.0.., values: ["0"]}
- {name: "tls-*", versions: v1.6.0..v1.8.0, fixedIn: v1.8.0, cautionUnlessOn: insecure-diagnostics,
  caution: "it reaches the webhook server only, not the diagnostics endpoint"}

upgrade:
  companions:
  # config/default/kustomization.yaml has ../ipam at v1.9.3 and not at v1.10.0, where main.go still registers its API.
  - {name: the IPAM provider metal3, droppedIn: v1.10.0, provider: ipam-metal3}
