source:
  repository: nutanix-cloud-native/cluster-api-runtime-extensions-nutanix
  main: [cmd]
  manifest: [charts/cluster-api-runtime-extensions-nutanix, charts/capi-runtime-extensions]
  namespace: caren-system
  addsSeries: true # A hook in .goreleaser.yml does.
  escapesVariables: v0.6.0.. # Another hook does, for the shell scripts in the bundled add-ons.
  versions: v0.1.0..

flags:
- {name: namespacesync-concurrency, kinds: [Namespace]}
- {name: enforce-clusterautoscaler-limits-concurrency, kinds: [MachineDeployment]}
- {name: failure-domain-rollout-concurrency, kinds: [Cluster]}
- {name: defaults-namespace, protected: scope}
- {name: namespacesync-source-namespace, protected: scope}
- {name: "namespacesync-target-*", protected: scope}
- {name: namespacesync-target-namespace-label-key, replacedBy: [namespacesync-target-namespace-label-selector]}
- {name: helm-addons-configmap, protected: endpoints}
- {name: logging-format, values: [text]}
- {name: "log-*-split-stream", values: ["false"]}
- {name: "log-*-info-buffer-size", values: ["0"]}
- {name: "*.defaults*namespace", protected: scope}
