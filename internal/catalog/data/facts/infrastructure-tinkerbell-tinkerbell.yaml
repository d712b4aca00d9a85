source:
  repository: tinkerbell/cluster-api-provider-tinkerbell
  main: [.]
  versions: v0.4.0..

flags:
- {name: "tinkerbell-*-concurrency", ineffective: it is never read}
- {name: sync-period, versions: v0.5.0.., ineffective: it is never read}
- {name: webhook-port, versions: v0.5.0.., ineffective: it is never read}
- {name: webhook-cert-dir, versions: v0.5.0.., ineffective: it is never read}
- {name: v, versions: v0.5.0.., ineffective: the controllers log at a fixed level}
- {name: profiler-address, bestEffort: true}
