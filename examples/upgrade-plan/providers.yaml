apiVersion: operator.cluster.x-k8s.io/v1alpha2
kind: CoreProvider
metadata: {name: cluster-api, namespace: capi-system}
spec:
  version: v1.7.4
---
apiVersion: operator.cluster.x-k8s.io/v1alpha2
kind: InfrastructureProvider
metadata: {name: vsphere, namespace: capv-system}
spec:
  version: v1.11.0
  configSecret: {name: vsphere-variables}
  manager:
    additionalArgs:
      --clustercachetracker-concurrency: "20"
