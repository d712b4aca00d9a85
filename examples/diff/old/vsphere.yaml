apiVersion: operator.cluster.x-k8s.io/v1alpha2
kind: InfrastructureProvider
metadata: {name: vsphere, namespace: capv-system}
spec:
  version: v1.15.3
  configSecret: {name: vsphere-variables}
  manager:
    maxConcurrentReconciles: 20
