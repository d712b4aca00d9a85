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
- {name: sync-period, role: SyncPeriod, cautionBelow: 1m, caution: "every object is reconciled this often, which floods the APIs behind it; use 1m or more"}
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
- {name: webhook-port, caution: "the provider's Service and container port do not move with it; move them too", cautionUnless: ["9443"]}
# A release whose default is 0 serves its webhooks on 9443 too, through controller-runtime or its manifest.
- {name: webhook-port, sameDefaults: ["0", "9443"]}
# klog wrote every line to standard error despite the default of 2. A release that fixes this sets INFO, to keep them.
- {name: stderrthreshold, sameDefaults: ["2", INFO]}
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

# A gate with `agree` turns on one feature whose parts lie in several providers.
gates:
- name: ClusterTopology
  variables: [CLUSTER_TOPOLOGY]
  agree: [cluster-api, control-plane-kubeadm, infrastructure-docker]
- name: MachinePool
  agree: [cluster-api, bootstrap-kubeadm, control-plane-kubeadm, bootstrap-rke2, bootstrap-talos,
    infrastructure-aws, infrastructure-azure, infrastructure-docker, infrastructure-gcp, infrastructure-oci]
- {name: InPlaceUpdates, agree: [cluster-api, control-plane-kubeadm, control-plane-rke2]}
- {name: MachineTaintPropagation, agree: [cluster-api, control-plane-kubeadm]}
- {name: KubeadmBootstrapFormatIgnition, agree: [bootstrap-kubeadm, control-plane-kubeadm]}

rules:
# client-go refuses to start an election whose timings are out of order.
- {whenFlag: leader-elect, flag: leader-elect-lease-duration, above: leader-elect-renew-deadline}
- {whenFlag: leader-elect, flag: leader-elect-renew-deadline, above: leader-elect-retry-period, factor: 1.2}
- {whenFlag: leader-elect, flag: leader-elect-retry-period, min: 1ns}
# The API server refuses these Leases, and the pod stays ready without one.
- {whenFlag: leader-elect, flag: leader-elect-lease-duration, min: 1s, effect: never gets its Lease}
- {whenFlag: leader-elect, flag: leader-election-id, format: objectName, effect: never gets its Lease}
- {whenFlag: leader-election, flag: leader-election-id, format: objectName, effect: never gets its Lease}
- {whenFlag: leader-elect, flag: leader-election-namespace, format: namespace, effect: never gets its Lease}
- {whenFlag: leader-elect, flag: leader-elect-namespace, format: namespace, effect: never gets its Lease}
# Providers that spell the versions TLS12 and TLS13 ignore the suites under TLS 1.3.
- {flag: tls-cipher-suites, format: cipherSuites, unless: {tls-min-version: TLS13}}
- {flag: tls-max-version, atLeast: tls-min-version, order: [TLS12, TLS13]}
# component-base validates its logging options. Before v0.35 a flush frequency of zero panics instead.
- {flag: log-flush-frequency, min: 1ns}
- {flag: vmodule, format: vmodule}
- {flag: stderrthreshold, format: logSeverity}
- {flag: log_backtrace_at, format: sourceLine}
- {flag: log-backtrace-at, format: sourceLine}
- flag: logging-format
  is: text
  whenSet: [vmodule, alsologtostderr, add_dir_header, add-dir-header, log_dir, log-dir, log_file, log-file,
    one_output, one-output, skip_headers, skip-headers, skip_log_headers, skip-log-headers]

operator: {repository: kubernetes-sigs/cluster-api-operator, versions: v0.2.0..}

goneImages:
# Users of many providers report that it can no longer be pulled. MAAS v0.7.0 moved to the author's own registry
# (config/default/manager_auth_proxy_patch.yaml).
- {image: gcr.io/kubebuilder/kube-rbac-proxy, use: quay.io/brancz/kube-rbac-proxy}
