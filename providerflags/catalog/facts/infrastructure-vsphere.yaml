source:
  repository: kubernetes-sigs/cluster-api-provider-vsphere
  main: [.]
  # v1.3.2 cannot be read: it links in a test package that parses the arguments too.
  versions: v1.3.3..
  backfilled: ..v1.5.0
  help: [v1.7.4, v1.11.0, v1.16.1]

flags:
- {name: max-concurrent-reconciles, kinds: [VSphereCluster, VSphereMachine, VSphereVM, VSphereClusterIdentity, VSphereDeploymentZone]}
- {name: enable-keep-alive, versions: ..v1.5.7, ineffective: sessions are kept alive either way}
- {name: enable-keep-alive, versions: v1.6.0..v1.6.2, ineffective: sessions are kept alive either way}
- {name: vm-operator-api-version, caution: in supervisor mode the manager exits unless it is v1alpha2 or v1alpha5, cautionUnless: [v1alpha2, v1alpha5]}
- {name: logging-format, values: [text, json]}
- {name: "log-*-split-stream", versions: v1.6.0.., values: ["false"]}
- {name: "log-*-info-buffer-size", versions: v1.6.0.., values: ["0"]}
