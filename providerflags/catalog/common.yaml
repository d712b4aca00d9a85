# Facts that hold for every provider, and for the flags of a ProviderFlagSet.
# Later entries overlay earlier ones. A role given by a pattern reaches the
# catalog and `capiflags learn`, but not a flag set: its author says which flags fan out.
flags:
- {name: "*-concurrency", role: Reconciler}
- {name: concurrency, role: Reconciler}
- {name: max-concurrent-reconciles, role: Reconciler}
- {name: clustercache-concurrency, role: ClusterCache, replacedBy: [clustercachetracker-concurrency]}
- {name: clustercachetracker-concurrency, role: ClusterCache, replacedBy: [clustercache-concurrency]}
- {name: clustercachetracker-client-qps, replacedBy: [clustercache-client-qps]}
- {name: clustercachetracker-client-burst, replacedBy: [clustercache-client-burst]}
- {name: clustercache-client-qps, replacedBy: [clustercachetracker-client-qps]}
- {name: clustercache-client-burst, replacedBy: [clustercachetracker-client-burst]}
- {name: sync-period, role: SyncPeriod}
- {name: kube-api-qps, role: KubeAPIQPS}
- {name: kube-api-burst, role: KubeAPIBurst}
- {name: v, role: Verbosity}
- {name: zap-log-level, role: Verbosity}
- {name: log-level, role: Verbosity}
- {name: feature-gates, role: FeatureGates}
- {name: health-addr, role: HealthAddress}
- {name: health-probe-bind-address, role: HealthAddress}
- {name: metrics-addr, role: MetricsAddress}
- {name: metrics-bind-address, role: MetricsAddress, replacedBy: [diagnostics-address]}
- {name: metrics-bind-addr, role: MetricsAddress, replacedBy: [diagnostics-address]}
- {name: diagnostics-address, role: DiagnosticsAddress}
- {name: profiler-address, role: ProfilerAddress}
- {name: profiler-addr, role: ProfilerAddress}
- {name: leader-elect, role: LeaderElection}
- {name: leader-election, role: LeaderElection}
- {name: enable-leader-election, role: LeaderElection}
- {name: leader-elect-lease-duration, role: LeaseDuration}
- {name: leader-elect-renew-deadline, role: RenewDeadline}
- {name: leader-elect-retry-period, role: RetryPeriod}
- {name: zap-encoder, values: [json, console], anyCase: true}
- {name: zap-stacktrace-level, values: [info, error, panic], anyCase: true}
- {name: zap-time-encoding, values: [epoch, millis, nanos, iso8601, rfc3339, rfc3339nano], anyCase: true}
- {name: tls-min-version, withDefault: VersionTLS12, values: [VersionTLS10, VersionTLS11, VersionTLS12, VersionTLS13, ""]}
- {name: skip-crd-migration-phases, values: [StorageVersionMigration, CleanupManagedFields]}
- {name: webhook-port, caution: "the provider's Service and container port do not move with it", cautionUnless: ["9443"]}
- {name: webhook-cert-dir, replacedBy: [webhook-cert-path]}
- {name: webhook-key-name, replacedBy: [webhook-cert-key]}
- {name: leader-elect-namespace, replacedBy: [leader-election-namespace]}
- {name: leader-election-namespace, replacedBy: [leader-elect-namespace]}

# Protection is by name, so it also covers releases that the catalog has not seen.
- {name: "*kubeconfig", protected: credentials}
- {name: "*credentials*", protected: credentials}
- {name: "*-cert-dir", protected: certificates}
- {name: "*-cert-path", protected: certificates}
- {name: "*-cert-name", protected: certificates}
- {name: "*-cert-key", protected: certificates}
- {name: "*-cert-file", protected: certificates}
- {name: "*-key-name", protected: certificates}
- {name: "*-key-file", protected: certificates}
- {name: ca-certs, protected: certificates}
- {name: master, protected: endpoints}
- {name: "*-endpoint", protected: endpoints}
- {name: "*-endpoints", protected: endpoints}
- {name: "*-command", protected: commands}
- {name: insecure-diagnostics, protected: authentication}
- {name: metrics-secure, protected: authentication}
- {name: metrics-bind-addr, protected: authentication, beside: diagnostics-address}
- {name: namespace, protected: scope}

gates:
- {name: ClusterTopology, variables: [CLUSTER_TOPOLOGY]}

rules:
# client-go refuses to start an election whose timings are out of order.
- {whenFlag: leader-elect, flag: leader-elect-lease-duration, above: leader-elect-renew-deadline}
- {whenFlag: leader-elect, flag: leader-elect-renew-deadline, above: leader-elect-retry-period}
