# What libraries do to a program's flags and gates. A version range includes its
# lower bound and excludes its upper bound.

# The versions of each module whose source was compared with this file. Any
# other version makes the result partial.
modules:
  github.com/golang/glog: v0.0.0..v1.3.0
  k8s.io/component-base: v0.19.0..v0.37.0
  k8s.io/klog: v0.4.0..v1.1.0
  k8s.io/klog/v2: v2.0.0..v2.141.0
  sigs.k8s.io/cluster-api: v0.3.0..v1.15.0
  sigs.k8s.io/controller-runtime: v0.5.0..v0.25.0

# An entry is a flag, a gate, another group, or a gap to report. It applies at
# `versions` of the group's module, and only if the program imports `linked`.
# `field` is the field of the caller's options that replaces a flag's default.
groups:
  glog:
    module: github.com/golang/glog
    entries:
    - {flag: alsologtostderr, type: bool, default: "false"}
    - {flag: log_backtrace_at, type: string}
    - {flag: log_dir, type: string}
    - {flag: log_link, type: string, versions: v1.1.0..}
    - {flag: logbuflevel, type: int, default: "0", versions: v1.1.0..}
    - {flag: logtostderr, type: bool, default: "false"}
    - {flag: stderrthreshold, type: string, default: "2"}
    - {flag: v, type: level, default: "0"}
    - {flag: vmodule, type: string}
  klog-common:
    entries:
    - {flag: add_dir_header, type: bool, default: "false"}
    - {flag: alsologtostderr, type: bool, default: "false"}
    - {flag: log_backtrace_at, type: string, default: ":0"}
    - {flag: log_dir, type: string}
    - {flag: log_file, type: string}
    - {flag: log_file_max_size, type: uint64, default: "1800"}
    - {flag: logtostderr, type: bool, default: "true"}
    - {flag: skip_headers, type: bool, default: "false"}
    - {flag: skip_log_headers, type: bool, default: "false"}
    - {flag: stderrthreshold, type: string, default: "2"}
    - {group: verbosity}
  verbosity:
    entries:
    - {flag: v, type: level, default: "0", field: Verbosity}
    - {flag: vmodule, type: string}
  klog-v1:
    module: k8s.io/klog
    entries:
    - {group: klog-common}
  klog-v2:
    module: k8s.io/klog/v2
    entries:
    - {group: klog-common}
    - {flag: one_output, type: bool, default: "false", versions: v2.4.0..}
    - {flag: alsologtostderrthreshold, type: string, default: "0", versions: v2.140.0..}
    - {flag: legacy_stderr_threshold_behavior, type: bool, default: "true", versions: v2.140.0..}
  klog-textlogger:
    module: k8s.io/klog/v2
    entries:
    - {group: verbosity}

  logs-flush:
    entries:
    - {flag: log-flush-frequency, type: duration, default: 5s}
  logs-init-go:
    module: k8s.io/component-base
    entries:
    - {group: klog-v2, versions: ..v0.23.0}
  logs-init-pflag:
    module: k8s.io/component-base
    entries:
    - {group: logs-flush, versions: ..v0.23.0}
  logs:
    module: k8s.io/component-base
    entries:
    - {group: logs-flush}
    - {group: verbosity, versions: v0.23.0..}
    - {group: klog-v2, deprecated: true, versions: v0.23.0..v0.26.0}
  logs-options:
    module: k8s.io/component-base
    entries:
    - {flag: logging-format, type: string, default: text, field: Format}
    - {flag: experimental-logging-sanitization, type: bool, default: "false", versions: v0.20.0..v0.24.0}
    - {group: logs-flush, versions: v0.23.0..}
    - {group: verbosity, versions: v0.23.0..}
    - {flag: log-json-split-stream, type: bool, default: "false", versions: v0.23.0.., linked: k8s.io/component-base/logs/json/register}
    - {flag: log-json-info-buffer-size, type: quantity, default: "0", versions: v0.23.0.., linked: k8s.io/component-base/logs/json/register}
    - {flag: log-text-split-stream, type: bool, default: "false", versions: v0.30.0..}
    - {flag: log-text-info-buffer-size, type: quantity, default: "0", versions: v0.30.0..}
  logs-gates:
    module: k8s.io/component-base
    entries:
    - {gate: ContextualLogging, default: "false", stage: Alpha, versions: v0.24.0..v0.30.0}
    - {gate: ContextualLogging, default: "true", stage: Beta, versions: v0.30.0..}
    - {gate: LoggingAlphaOptions, default: "false", stage: Alpha, versions: v0.25.0..}
    - {gate: LoggingBetaOptions, default: "true", stage: Beta, versions: v0.25.0..}
  version:
    entries:
    - {flag: version, type: unknown, default: "false"}

  kubeconfig:
    module: sigs.k8s.io/controller-runtime
    entries:
    - {flag: kubeconfig, type: string}
    - {flag: master, type: string, versions: ..v0.7.0}
  zap:
    module: sigs.k8s.io/controller-runtime
    entries:
    - {flag: zap-devel, type: bool, default: "false", versions: ..v0.7.0}
    - {flag: zap-devel, type: bool, default: "false", field: Development, versions: v0.7.0..}
    - {flag: zap-encoder, type: string}
    - {flag: zap-log-level, type: zapLevel}
    - {flag: zap-stacktrace-level, type: string}
    - {flag: zap-time-encoding, type: string, versions: v0.11.0..}

  capi-tls:
    module: sigs.k8s.io/cluster-api
    entries:
    - {flag: tls-cipher-suites, type: stringSlice}
    - {flag: tls-min-version, type: string, default: VersionTLS12}
  capi-diagnostics:
    module: sigs.k8s.io/cluster-api
    entries:
    - {flag: diagnostics-address, type: string, default: ":8443"}
    - {flag: insecure-diagnostics, type: bool, default: "false"}
    - {flag: metrics-bind-addr, type: string, deprecated: true, versions: ..v1.9.0}
  capi-manager:
    entries:
    - {group: capi-tls}
    - {group: capi-diagnostics}
  capi-gates:
    module: sigs.k8s.io/cluster-api
    entries:
    - {gate: ClusterResourceSet, default: "false", stage: Alpha, versions: v0.3.7..v0.4.0}
    - {gate: ClusterResourceSet, default: "true", stage: Beta, versions: v0.4.0..v1.10.0}
    - {gate: ClusterResourceSet, default: "true", stage: GA, versions: v1.10.0..v1.12.0}
    - {gate: ClusterTopology, default: "false", stage: Alpha, versions: v0.4.1..}
    - {gate: InPlaceUpdates, default: "false", stage: Alpha, versions: v1.12.0..}
    - {gate: KubeadmBootstrapFormatIgnition, default: "false", stage: Alpha, versions: v1.1.0..}
    - {gate: LazyRestmapper, default: "false", stage: Alpha, versions: v1.4.0..v1.5.0}
    - {gate: MachinePool, default: "false", stage: Alpha, versions: ..v1.7.0}
    - {gate: MachinePool, default: "true", stage: Beta, versions: v1.7.0..}
    - {gate: MachineSetPreflightChecks, default: "false", stage: Alpha, versions: v1.5.0..v1.9.0}
    - {gate: MachineSetPreflightChecks, default: "true", stage: Beta, versions: v1.9.0..}
    - {gate: MachineTaintPropagation, default: "false", stage: Alpha, versions: v1.12.0..}
    - {gate: MachineWaitForVolumeDetachConsiderVolumeAttachments, default: "true", stage: Beta, versions: v1.9.0..v1.13.0}
    - {gate: MachineWaitForVolumeDetachConsiderVolumeAttachments, default: "true", stage: GA, versions: v1.13.0..}
    - {gate: PriorityQueue, default: "false", stage: Alpha, versions: v1.10.0..v1.13.0}
    - {gate: PriorityQueue, default: "true", stage: Beta, versions: v1.13.0..}
    - {gate: ReconcilerRateLimiting, default: "false", stage: Alpha, versions: v1.12.0..v1.13.0}
    - {gate: ReconcilerRateLimiting, default: "true", stage: Beta, versions: v1.13.0..}
    - {gate: RuntimeSDK, default: "false", stage: Alpha, versions: v1.2.0..}

  ginkgo:
    entries:
    - {gap: "Ginkgo is linked in, and its ginkgo.* flags are not listed"}

# init:      the group that importing the package adds to each parser's global set
# mayBeLinked: the package is a module; an indirect requirement of it is a gap
#              unless an import listed under `links` explains the requirement
# constants: the package's strings that serve as defaults
# registry:  the variables that hold the package's feature gates
# functions: keyed by Name or Type.Name. A function `adds` a group to the flag set
#            or gate set among its arguments, `returns` a new value of a type,
#            returns the `argument` at an index, `parses` the flag set, `executes`
#            a cobra command, returns an option that `omits` flags, is a `gap`, or
#            starts a `controller` with the options in its last argument. A
#            function with no fields does not modify its arguments.
packages:
  github.com/golang/glog:
    init: {flag: glog}
    mayBeLinked: true
  github.com/onsi/ginkgo:
    init: {flag: ginkgo}
  github.com/onsi/ginkgo/v2:
    init: {flag: ginkgo}
  github.com/peterbourgon/ff/v3:
    functions:
      Parse: {parses: true}
  k8s.io/api/core/v1:
    constants: {NamespaceAll: "", NamespaceDefault: default}
  k8s.io/apimachinery/pkg/apis/meta/v1:
    constants: {NamespaceAll: "", NamespaceDefault: default, NamespaceSystem: kube-system}
  k8s.io/client-go/tools/leaderelection/resourcelock:
    constants: {LeasesResourceLock: leases}
  k8s.io/component-base/cli:
    functions:
      Run: {executes: true, adds: logs}
      RunNoErrOutput: {executes: true, adds: logs}
  k8s.io/component-base/logs:
    init: {flag: logs-init-go, github.com/spf13/pflag: logs-init-pflag}
    functions:
      AddFlags: {adds: logs}
      AddGoFlags: {adds: logs}
      AddFeatureGates: {adds: logs-gates}
      NewOptions: {returns: k8s.io/component-base/logs.Options}
      Options.AddFlags: {adds: logs-options}
      SkipLoggingConfigurationFlags: {omits: [log-flush-frequency, v, vmodule]}
  k8s.io/component-base/logs/api/v1:
    functions:
      AddFlags: {adds: logs-options}
      AddGoFlags: {adds: logs-options}
      AddFeatureGates: {adds: logs-gates}
      NewLoggingConfiguration: {returns: k8s.io/component-base/logs/api/v1.LoggingConfiguration}
      ValidateAndApply: {}
      VerbosityLevel: {argument: 0}
  k8s.io/component-base/version/verflag:
    init: {github.com/spf13/pflag: version}
    functions:
      AddFlags: {adds: version}
  k8s.io/klog:
    functions:
      InitFlags: {adds: klog-v1}
  k8s.io/klog/v2:
    functions:
      InitFlags: {adds: klog-v2}
  k8s.io/klog/v2/textlogger:
    functions:
      NewConfig: {returns: k8s.io/klog/v2/textlogger.Config}
      Config.AddFlags: {adds: klog-textlogger}
      VerbosityFlagName: {gap: the verbosity flag is renamed}
      VModuleFlagName: {gap: the vmodule flag is renamed}
  k8s.io/utils/env:
    functions:
      GetString: {argument: 1}
  sigs.k8s.io/cluster-api/controllers/clustercache:
    functions:
      SetupWithManager: {controller: clustercache}
  sigs.k8s.io/cluster-api/controllers/remote:
    functions:
      ClusterCacheReconciler.SetupWithManager: {controller: remote/clustercache}
  sigs.k8s.io/cluster-api/feature:
    registry: {variables: [Gates, MutableGates], group: capi-gates}
  sigs.k8s.io/cluster-api/util/flags:
    functions:
      AddDiagnosticsOptions: {adds: capi-diagnostics}
      AddManagerOptions: {adds: capi-manager}
      AddTLSOptions: {adds: capi-tls}
  sigs.k8s.io/controller-runtime:
    functions:
      RegisterFlags: {adds: kubeconfig}
  sigs.k8s.io/controller-runtime/pkg/client/config:
    init: {flag: kubeconfig}
    functions:
      RegisterFlags: {adds: kubeconfig}
  sigs.k8s.io/controller-runtime/pkg/log/zap:
    functions:
      Options.BindFlags: {adds: zap}
      UseFlagOptions: {}

# For each package that has an init above, the packages that import it.
links:
  github.com/golang/glog:
  - github.com/openshift-online/ocm-sdk-go
  - github.com/openshift-online/ocm-sdk-go/logging
  - github.com/openshift/rosa/pkg/ocm
  k8s.io/component-base/logs:
  - k8s.io/apiserver/pkg/server
  - k8s.io/apiserver/pkg/server/options
  - k8s.io/component-base/cli
  sigs.k8s.io/controller-runtime/pkg/client/config:
  - sigs.k8s.io/cluster-api/controllers/...
  - sigs.k8s.io/cluster-api/util
  - sigs.k8s.io/controller-runtime
  - sigs.k8s.io/controller-runtime/pkg/envtest

# Command-line libraries that the reader does not follow.
otherParsers:
- github.com/alecthomas/kingpin
- github.com/alecthomas/kong
- github.com/alexflint/go-arg
- github.com/jessevdk/go-flags
- github.com/namsral/flag
- github.com/peterbourgon/ff
- github.com/urfave/cli
- gopkg.in/alecthomas/kingpin.v2
