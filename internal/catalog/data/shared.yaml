# Flag definitions that many providers have in common, most of them from
# libraries. Releases refer to these by name, so after changing or removing
# one, run make catalog for all providers.
add-dir-header: {type: bool, default: "false"}
add_dir_header: {type: bool, default: "false"}
alsologtostderr: {type: bool, default: "false"}
alsologtostderrthreshold: {type: string, default: "0"}
clustercache-client-burst: {type: int, default: "30"}
clustercache-client-qps: {type: float32, default: "20"}
clustercache-concurrency: {type: int, default: "100"}
clustercachetracker-client-burst: {type: int, default: "30"}
clustercachetracker-client-qps: {type: float32, default: "20"}
concurrency: {type: int, default: "10"}
contention-profiling: {type: bool, default: "false"}
diagnostics-address: {type: string, default: ':8443'}
enable-http2: {type: bool, default: "false"}
enable-leader-election: {type: bool, default: "false"}
feature-gates: {type: mapStringBool}
health-addr: {type: string, default: ':9440'}
health-probe-bind-address: {type: string, default: ':8081'}
insecure-diagnostics: {type: bool, default: "false"}
kube-api-burst: {type: int, default: "30"}
kube-api-qps: {type: float32, default: "20"}
kubeconfig: {type: string}
leader-elect: {type: bool, default: "false"}
leader-elect-lease-duration: {type: duration, default: 15s}
leader-elect-renew-deadline: {type: duration, default: 10s}
leader-elect-retry-period: {type: duration, default: 2s}
leader-election-namespace: {type: string}
log-backtrace-at: {type: string, default: ':0'}
log-dir: {type: string}
log-file: {type: string}
log-file-max-size: {type: uint64, default: "1800"}
log-flush-frequency: {type: duration, default: 5s}
log-json-info-buffer-size: {type: quantity, default: "0"}
log-json-split-stream: {type: bool, default: "false"}
log-text-info-buffer-size: {type: quantity, default: "0"}
log-text-split-stream: {type: bool, default: "false"}
log_backtrace_at: {type: string, default: ':0'}
log_dir: {type: string}
log_file: {type: string}
log_file_max_size: {type: uint64, default: "1800"}
logging-format: {type: string, default: text}
logtostderr: {type: bool, default: "true"}
metrics-addr: {type: string, default: ':8080'}
metrics-bind-addr: {type: string, deprecated: true}
metrics-bind-address: {type: string, default: ':8080'}
metrics-secure: {type: bool, default: "true"}
namespace: {type: string}
one-output: {type: bool, default: "false"}
one_output: {type: bool, default: "false"}
profiler-address: {type: string}
reconcile-timeout: {type: duration, default: 1h30m0s}
skip-crd-migration-phases: {type: stringSlice}
skip-headers: {type: bool, default: "false"}
skip-log-headers: {type: bool, default: "false"}
skip_headers: {type: bool, default: "false"}
skip_log_headers: {type: bool, default: "false"}
stderrthreshold: {type: string, default: "2"}
sync-period: {type: duration, default: 10m0s}
tls-cipher-suites: {type: stringSlice}
tls-min-version: {type: string, default: VersionTLS12}
v: {type: level, default: "0", shorthand: v}
vmodule: {type: string}
watch-filter: {type: string}
webhook-cert-dir: {type: string, default: /tmp/k8s-webhook-server/serving-certs/}
webhook-cert-name: {type: string, default: tls.crt}
webhook-key-name: {type: string, default: tls.key}
webhook-port: {type: int, default: "9443"}
zap-devel: {type: bool, default: "true"}
zap-encoder: {type: string}
zap-log-level: {type: zapLevel}
zap-stacktrace-level: {type: string}
zap-time-encoding: {type: string}
