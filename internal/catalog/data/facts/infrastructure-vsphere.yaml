source:
  repository: kubernetes-sigs/cluster-api-provider-vsphere
  main: [.]
  # v1.3.2 cannot be read: it links in a test package that parses the arguments too.
  versions: v1.3.3..
  help: [v1.7.4, v1.11.0, v1.16.1]

flags:
- {name: max-concurrent-reconciles, kinds: [VSphereCluster, VSphereMachine, VSphereVM, VSphereClusterIdentity, VSphereDeploymentZone]}
- {name: enable-keep-alive, versions: ..v1.5.7, ineffective: sessions are kept alive either way}
- {name: enable-keep-alive, versions: v1.6.0..v1.6.2, ineffective: sessions are kept alive either way}
- {name: vm-operator-api-version, caution: in supervisor mode the manager exits unless it is v1alpha2 or v1alpha5, cautionUnless: [v1alpha2, v1alpha5]}
- {name: logging-format, values: [text, json]}
- {name: "log-*-split-stream", versions: v1.6.0.., values: ["false"]}
- {name: "log-*-info-buffer-size", versions: v1.6.0.., values: ["0"]}
- {name: "tls-*", versions: v1.8.6..v1.8.7, fixedIn: v1.11.0, cautionUnlessOn: insecure-diagnostics,
  caution: "it reaches the webhook server only, not the diagnostics endpoint"}
- {name: "tls-*", versions: v1.9.0..v1.11.0, fixedIn: v1.11.0, cautionUnlessOn: insecure-diagnostics,
  caution: "it reaches the webhook server only, not the diagnostics endpoint"}
- {name: profiler-address, versions: ..v1.8.0, bestEffort: true}
- {name: tls-min-version, versions: ..v1.4.0, values: ["1.0", "1.1", "1.2", "1.3", ""]}
- {name: tls-min-version, versions: v1.4.2..v1.6.0, values: [VersionTLS10, VersionTLS11, VersionTLS12, VersionTLS13, ""]}
- {name: enable-keep-alive, versions: v1.7.0..v1.7.5, cautionAt: "true", caution: "the maintainers advise against it in v1.7 to v1.10; set it to false"}
- {name: enable-keep-alive, versions: v1.8.0..v1.8.5, cautionAt: "true", caution: "the maintainers advise against it in v1.7 to v1.10; set it to false"}
# The keep-alive handler logs out, and the logout waits for the handler.
- {name: enable-keep-alive, versions: v1.7.5..v1.7.7, fixedIn: v1.7.7, cautionAt: "true", caution: "it can deadlock the manager, so set it to false"}
- {name: enable-keep-alive, versions: v1.8.5..v1.8.10, fixedIn: v1.8.10, cautionAt: "true", caution: "it can deadlock the manager, so set it to false"}
- {name: enable-keep-alive, versions: v1.9.0..v1.9.4, fixedIn: v1.9.4, cautionAt: "true", caution: "it can deadlock the manager, so set it to false"}
- {name: enable-keep-alive, versions: v1.10.0..v1.10.1, fixedIn: v1.10.1, cautionAt: "true", caution: "it can deadlock the manager, so set it to false"}
