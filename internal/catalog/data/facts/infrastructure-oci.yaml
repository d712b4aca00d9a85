source:
  repository: oracle/cluster-api-provider-oci
  main: [.]
  versions: v0.7.0..

flags:
- {name: ocicluster-concurrency, kinds: [OCIManagedCluster, OCIManagedControlPlane, OCIVirtualMachinePool, OCIMachinePoolMachine]}
- {name: ocimachinepool-concurrency, kinds: [OCIManagedMachinePool]}
- {name: "zap-*", ineffective: the controllers log through klog}
- {name: enable-instance-metadata-service-lookup, protected: endpoints}
- {name: logging-format, values: [text, json]}
- {name: "log-*-split-stream", values: ["false"]}
- {name: "log-*-info-buffer-size", values: ["0"]}
