source:
  repository: kubernetes-sigs/cluster-api-provider-vsphere
  main: [.]
  versions: v1.5.0..
  help: [v1.7.4, v1.11.0, v1.16.1]

flags:
- {name: max-concurrent-reconciles, kinds: [VSphereCluster, VSphereMachine, VSphereVM, VSphereClusterIdentity, VSphereDeploymentZone]}
- {name: enable-keep-alive, versions: ..v1.5.7, ineffective: sessions are kept alive either way}
- {name: enable-keep-alive, versions: v1.6.0..v1.6.2, ineffective: sessions are kept alive either way}
- {name: vm-operator-api-version, caution: in supervisor mode the manager exits unless it is v1alpha2 or v1alpha5, cautionUnless: [v1alpha2, v1alpha5]}
- {name: logging-format, values: [text, json]}
- {name: "log-*-split-stream", versions: v1.6.0.., values: ["false"]}
- {name: "log-*-info-buffer-size", versions: v1.6.0.., values: ["0"]}

shipped:
- {flags: {feature-gates: "", v: "4"}}
- {versions: v1.8.6..v1.8.7, flags: {diagnostics-address: ":8443", insecure-diagnostics: "false"}}
- {versions: v1.9.0.., flags: {diagnostics-address: ":8443", insecure-diagnostics: "false"}}
- {versions: v1.16.0.., flags: {vm-operator-api-version: v1alpha5}}
