source:
  repository: nutanix-cloud-native/cluster-api-provider-nutanix
  main: [.]
  versions: v1.0.0..

flags:
- {name: max-concurrent-reconciles, versions: ..v1.9.3, kinds: [NutanixCluster, NutanixMachine, NutanixFailureDomain]}
- name: max-concurrent-reconciles
  versions: v1.9.3..v1.10.0
  kinds: [NutanixCluster, NutanixMachine, NutanixFailureDomain, NutanixMachineTemplate]
- name: max-concurrent-reconciles
  versions: v1.10.0..
  kinds: [NutanixCluster, NutanixMachine, NutanixFailureDomain, NutanixMachineTemplate, NutanixMetro,
    NutanixMetroSite, NutanixVirtualHADomain]
# Not marked ineffective, since a bad value still stops the manager.
- {name: "rate-limiter-*", caution: "it is checked at start, but the controllers use a fixed rate limiter"}
- {name: health-probe-bind-address, replacedBy: [health-addr]}
- {name: "tls-*", versions: ..v1.10.0, fixedIn: v1.10.0, caution: "it reaches the diagnostics server only, not the webhook server"}
- {name: zap-time-encoding, versions: v1.5.4.., ineffective: the manager replaces it with RFC 3339 after parsing}
- {name: "zap-*", versions: v1.4.0..v1.5.4, ineffective: the logger is built before the arguments are parsed}

rules:
- {flag: max-concurrent-reconciles, min: "1"}
- {flag: rate-limiter-base-delay, min: 0s}
- {flag: rate-limiter-max-delay, atLeast: rate-limiter-base-delay}
- {flag: rate-limiter-qps, min: "1"}
- {flag: rate-limiter-bucket-size, atLeast: rate-limiter-qps}
