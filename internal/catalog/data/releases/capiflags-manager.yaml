# Kept equal to the manager's flags by a test in cmd/capiflags-manager.
- version: v0.1.0
  commit: ""
  evidence: help
  parser: pflag
  flags:
    allow-protected-flags: {type: bool, default: "false"}
    catalog-dir: {type: string}
    diagnostics-address: {type: string, default: ":8443"}
    health-addr: {type: string, default: ":9440"}
    insecure-diagnostics: {type: bool, default: "false"}
    kube-api-burst: {type: int, default: "100"}
    kube-api-qps: {type: float32, default: "50"}
    kubeconfig: {type: string}
    leader-elect: {type: bool, default: "false"}
    leader-elect-lease-duration: {type: duration, default: "15s"}
    leader-elect-renew-deadline: {type: duration, default: "10s"}
    leader-elect-retry-period: {type: duration, default: "2s"}
    learn: {type: bool, default: "true"}
    learn-timeout: {type: duration, default: "1m0s"}
    logging-format: {type: string, default: "text"}
    max-concurrent-reconciles: {type: int, default: "4"}
    retry-base-delay: {type: duration, default: "250ms"}
    retry-max-delay: {type: duration, default: "30s"}
    stall-after: {type: duration, default: 3m0s}
    status-update-frequency: {type: duration, default: "5s"}
    sync-period: {type: duration, default: "10m0s"}
    tls-min-version: {type: string, default: "VersionTLS12"}
    v: {type: int, default: "0", shorthand: v}
    validation: {type: string, default: "enforce"}
    version: {type: bool, default: "false"}
    webhook-cert-dir: {type: string, default: "/tmp/k8s-webhook-server/serving-certs"}
    webhook-cert-secret: {type: string}
    webhook-host: {type: string}
    webhook-port: {type: int, default: "9443"}
    write-interval: {type: duration, default: "10s"}
