apiVersion: capiflags.io/v1alpha1
kind: ProviderTuning
metadata:
  name: vsphere
  namespace: capv-system
spec:
  provider: infrastructure-vsphere
  maxConcurrentReconciles: 20
  syncPeriod: 5m
  concurrency:
    VSphereVM: 50
  kubeAPI:
    qps: 100
    burst: 200
